"""`__getstate__` leaves out what pickle refuses, and `__setstate__` makes it again. Neither runs in a fork."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Iterator

from ..plans import Declined, Insert, Plan, Safety, kept
from ..tree.calls import callers
from ..tree.effects import is_store
from ..tree.syntax import find, is_literal
from ..tree.workspace import Cause
from .classes import Holder, Remade, Store, own_attribute
from .handles import handles_of

_LOCKS = ("threading.Lock", "threading.RLock")
_CACHES = ("functools.cache", "functools.lru_cache")
_OF_EACH_PROCESS = ("sys.stdout", "sys.stderr", "os.environ")
_COPY = """\
def __copy__(self):
    copy = object.__new__(type(self))
    copy.__dict__.update(self.__dict__)
    return copy
"""


def plan(cause: Cause) -> Plan | None:
    """One pair of hooks has to deal with all that the class holds."""
    function = cause.module.scopes.scope_of[cause.node]
    calls = callers(cause.workspace, function) if isinstance(function, ast.FunctionDef) else []
    for node in (cause.node, *(call for call in calls if cause.workspace.module_of(call) is cause.module)):
        if (holder := Holder.around(cause, node)) and (remade := [*handles_of(holder), *_values_of(holder)]):
            holder.require_plain_pickling()
            hooks = Insert(holder.constructor or holder.node.body[-1], _hooks(holder, remade), after=True)
            edits = [*holder.imports.edits(), *(edit for one in remade for edit in one.edits), hooks]
            names = ", ".join(f"{holder.node.name}.{name}" for one in remade for name in one.attributes)
            is_safe = all(one.safety is Safety.SAFE for one in remade)
            again = ", for each worker to make again" if any(one.lines for one in remade) else ""
            return Plan(f"left {names} out of the pickle{again}", edits, Safety.SAFE if is_safe else Safety.UNSAFE)
    return None


def _hooks(holder: Holder, remade: list[Remade]) -> str:
    dropping, making = ["state = self.__dict__.copy()"], ["self.__dict__.update(state)"]
    for one in remade:
        keys = map(holder.module.quoted, one.attributes)
        dropping += _under(one.drop_if, [f"state.pop({key}, None)" for key in keys])
        making += _under(one.make_if, one.lines)
    methods = [_block("def __getstate__(self):", [*dropping, "return state"])]
    if making[1:]:
        methods.append(_block("def __setstate__(self, state):", making))
    # `copy.copy` goes through the hooks too, and its copies have shared these values so far.
    if any(holder.workspace.mentions_of("copy.copy")):
        methods.append(_COPY)
    return "\n\n".join(methods)


def _under(test: str, lines: list[str]) -> list[str]:
    return [_block(f"if {test}:", lines)] if test and lines else lines


def _block(head: str, lines: list[str]) -> str:
    return head + "\n" + textwrap.indent("\n".join(lines), "    ")


def _values_of(holder: Holder) -> Iterator[Remade]:
    """A forked worker has its own lock, cache, modules and streams too, so a spawned one loses only what was cached."""
    module = holder.module
    for store in holder.stores:
        name, value = store.target.attr, store.value
        if _can_be_made_again(holder, value):
            if not _is_for_good(holder, store):
                raise Declined(f"`self.{name}` is not set just once, by `__init__`; make it again in `__setstate__`")
            for change in _redirections(holder, holder.workspace.library_name(value)):
                raise Declined(f"{holder.workspace.cite(change)} redirects the stream, and a worker would get its own")
            variables = dict.fromkeys(module.variable(one) for one in find(value, ast.Name))
            local = (binding for variable in variables if not variable.is_global for binding in variable.bindings)
            imports = [module.import_of(binding) for binding in local if isinstance(binding, ast.alias)]
            # `copy.deepcopy` has taken these two so far, and would now treat them otherwise.
            is_copied = bool(getattr(value, "args", None)) or holder.workspace.library_name(value) == "os.environ"
            lines = [*imports, f"self.{name} = {kept(value)}"]
            yield Remade([name], lines, [], safety=Safety.UNSAFE if is_copied else Safety.SAFE)


def _redirections(holder: Holder, name: str) -> Iterator[ast.AST]:
    if name.startswith("sys."):
        yield from filter(is_store, holder.workspace.mentions_of(name))
        yield from holder.workspace.mentions_of(f"contextlib.redirect_{name.removeprefix('sys.')}")


def _is_for_good(holder: Holder, store: Store) -> bool:
    return holder.module.parent[store.statement] is holder.constructor and not any(holder.other_stores(store))


def _can_be_made_again(holder: Holder, value: ast.expr) -> bool:
    module, workspace = holder.module, holder.workspace
    match value:
        case ast.Call(func=callee, args=[], keywords=[]):
            return workspace.library_name(callee) in _LOCKS
        case ast.Call(func=decorator, args=[method], keywords=[]):
            is_set_up = isinstance(decorator, ast.Call)
            options = list(ast.iter_child_nodes(decorator))[1:] if is_set_up else []
            is_cache = workspace.library_name(getattr(decorator, "func", decorator)) in _CACHES
            is_method = own_attribute(method) in {getattr(one, "name", None) for one in holder.node.body}
            values = (one.value if isinstance(one, ast.keyword) else one for one in options)
            return is_cache and is_method and all(is_literal(one) or own_attribute(one) for one in values)
        case ast.Name():
            bindings = module.variable(value).bindings
            return len(bindings) == 1 and isinstance(module.parent[bindings[0]], ast.Import)
    return workspace.library_name(value) in _OF_EACH_PROCESS
