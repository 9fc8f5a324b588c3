"""Code that opens a constructor's handle again, from any method."""

from __future__ import annotations

import ast
import textwrap
from collections import defaultdict

from ..plans import Declined, Edit, Insert, kept
from ..tree.effects import is_immutable, is_inert
from ..tree.imports import AddedImports
from ..tree.syntax import find, last_name, root_name, start
from .classes import Holder, own_attribute
from .handles import LMDB, derived_from, opener_of
from .held_handles import Handle, HeldHandles

_REASON = "# One process must not open one LMDB path twice."
_OPEN_LMDB = """\
{cache} = {weak_dictionary}()


def {function}(path, **options):
    {reason}
    key = {realpath}(path)
    env = {cache}.get(key)
    if env is None:
        env = {cache}[key] = {opener}(path, **options)
    return env
"""


class Reopening:
    def __init__(self, holder: Holder, held: HeldHandles, imports: AddedImports) -> None:
        self.stores: defaultdict[ast.stmt, list[str]] = defaultdict(list)
        """By a handle's statement, the lines that keep its arguments on the instance."""
        self.inlined: dict[ast.Name, ast.expr] = {}
        """The constructor's variables that the code has written out, with their values."""
        self.lmdb_opener = ""
        self.edits: list[Edit] = []
        """What the code needs at module level."""
        self._holder = holder
        self._held = held
        self._module = holder.module
        self._imports = imports
        self._stored: dict[ast.expr, str] = {}

    def statement(self, handle: Handle, action: str) -> str:
        """`action`, such as `return`, says what is done with the handle."""
        contexts: list[str] = []
        line = f"{action} {self._code(handle.value, handle, contexts)}"
        return f"with {', '.join(contexts)}:\n{textwrap.indent(line, '    ')}" if contexts else line

    def _code(self, value: ast.expr, handle: Handle, contexts: list[str]) -> str:
        if isinstance(value, ast.Subscript):
            return f"{self._code(value.value, handle, contexts)}[{kept(value.slice)}]"
        if source := derived_from(value):
            return self._code(source, handle, contexts) + ast.unparse(value).removeprefix(ast.unparse(source))
        if isinstance(value, ast.Name) and (local := self._held.local_value(value)):
            self.inlined[value] = local
            code = self._code(local, handle, contexts)
            if not isinstance(self._module.parent[local], ast.withitem):
                return code
            contexts.append(f"{code} as {value.id}")
        return self._call(value, handle, contexts) if isinstance(value, ast.Call) else ast.unparse(value)

    def _call(self, call: ast.Call, handle: Handle, contexts: list[str]) -> str:
        def given(node: ast.expr, role: str) -> str:
            if self._held.origins(node):
                return self._code(node, handle, contexts)
            return self._argument(node, role, handle)

        if any(isinstance(one, ast.Starred) for one in call.args) or not all(one.arg for one in call.keywords):
            raise Declined("its arguments are not spelled out")
        if isinstance(call.func, ast.Attribute) and not self._module.qualified(call.func):
            callee = f"{given(call.func.value, 'path')}.open"
        else:
            callee = self._callee(call)
        arguments = [given(one, f"argument_{index}" if index else "path") for index, one in enumerate(call.args)]
        arguments += [f"{one.arg}={given(one.value, one.arg or '')}" for one in call.keywords]
        if call.lineno == call.end_lineno:
            return f"{callee}({', '.join(arguments)})"
        return "\n".join([f"{callee}(", *(f"    {one}," for one in arguments), ")"])

    def _argument(self, value: ast.expr, role: str, handle: Handle) -> str:
        """Code for the argument that works in any method."""
        module = self._module
        if is_immutable(value) or (module.qualified(value) and last_name(value).isupper()):
            return kept(value)
        is_steady = all(len(module.variable(name).bindings) <= 1 for name in find(value, ast.Name))
        if is_steady and (attribute := self._attribute_with(value, handle)):
            return f"self.{attribute}"
        if not module.contains(handle.statement, value) and not (is_steady and is_inert(module, value)):
            raise Declined("its arguments would have to be worked out at another time")
        if value not in self._stored:
            self._stored[value] = "self." + module.unused_attribute(f"_{handle.attribute.lstrip('_')}_{role}")
            self.stores[handle.statement].append(f"{self._stored[value]} = {kept(value)}")
        return self._stored[value]

    def _attribute_with(self, value: ast.expr, handle: Handle) -> str | None:
        """One that holds the value already, and for good."""
        holder = self._holder
        trees: list[ast.AST] = [*(module.tree for module in holder.site.involved), *holder.relatives()]
        stores = {node for tree in trees for node in find(tree, ast.Attribute) if not isinstance(node.ctx, ast.Load)}
        earlier = [one for one in self._module.block(handle.statement) if start(one) < start(handle.statement)]
        for attribute, statement in holder.assignments():
            is_copy = isinstance(value, ast.Name) and ast.dump(statement.value or statement) == ast.dump(value)
            is_set_once = [node.attr for node in stores].count(attribute) == 1
            if (is_copy or attribute == own_attribute(value)) and statement in earlier and is_set_once:
                return attribute
        return None

    def _callee(self, call: ast.Call) -> str:
        module = self._module
        if (root := root_name(call.func)) and not module.variable(root).is_global:
            raise Declined(f"`{root.id}` is known only inside `__init__`")
        # An environment that one instance closes cannot be shared with others.
        if opener_of(module, call) not in LMDB or len(call.args) > 1 or self._held.are_closed:
            return ast.unparse(call.func)
        self.lmdb_opener = self.lmdb_opener or self._add_lmdb_opener(call)
        return self.lmdb_opener

    def _add_lmdb_opener(self, call: ast.Call) -> str:
        module, top = self._module, self._module.top_statement(call)
        earlier = module.global_variable("_open_lmdb")
        if earlier and _REASON in module.text:  # From the fix of another class.
            return earlier.name
        function = module.unused_name("_open_lmdb")
        code = _OPEN_LMDB.format(
            function=function,
            reason=_REASON,
            cache=module.unused_name("_LMDB_ENVS"),
            weak_dictionary=self._imports.spell("weakref.WeakValueDictionary"),
            realpath=self._imports.spell("os.path.realpath"),
            opener=ast.unparse(call.func),
        )
        self.edits.append(Insert(top, code))
        return function
