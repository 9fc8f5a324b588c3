"""The handles that a class holds, and the code that opens them again in a worker.

They are opened where they always were. Only the path is noted there, so nothing changes under fork.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...catalog.rewrites import Opener, is_known, opener
from ..plans import Declined, Edit, Insert, Replace, kept
from ..tree.calls import callees, open_parameters
from ..tree.effects import given_to, is_inert, sole_value
from ..tree.syntax import (
    after_docstring,
    argument,
    called_method,
    closure,
    end,
    find,
    is_literal,
    last_name,
    root_name,
    sole_target,
    start,
)
from .classes import Holder, Remade, Store, own_attribute
from .handle_uses import is_done_with, require_only_read, require_unchanged_if_data

_REGISTRY = "_LMDB_ENVS"
_SHARING = """\
{registry} = {weak_dictionary}()


def _open_lmdb(path, **options):
    # One process must not open one LMDB path twice.
    env = {registry}.get(path)
    if env is None:
        env = {registry}[path] = {callee}(path, **options)
    return env
"""


class _Opening(NamedTuple):
    written: ast.Call
    """In the class's method: the library's call, or that of a function which only makes it."""
    call: ast.Call
    kind: Opener
    source: ast.expr
    """The path, or the handle that this one is made from."""


def handles_of(holder: Holder) -> Iterator[Remade]:
    groups: dict[ast.Call, list[tuple[Store, list[_Opening]]]] = {}
    for store in holder.stores:
        if chain := _openings(holder, store.value):
            groups.setdefault(chain[-1].written, []).append((store, chain))
    for group in groups.values():
        stores = [store for store, _ in group]
        if all(is_done_with(holder, store) for store in stores):
            yield Remade([store.target.attr for store in stores], [], [])
            continue
        for opening in {one.written: one for _, chain in group for one in chain}.values():
            _require_read_only(holder, opening)
            _require_a_lasting_path(holder, opening)
            require_only_read(holder, opening.written, opening.kind)
        for store in stores:
            require_unchanged_if_data(holder, store)
        yield _Reopening(holder, stores, group[0][1][-1]).remade()


def _openings(holder: Holder, value: ast.expr | None) -> list[_Opening]:
    """The calls that lead to a handle, the first one last. None for any other value."""
    if isinstance(value, ast.Call) and (opening := _opening(holder, value)):
        behind = _openings(holder, opening.source)
        return [opening, *behind] if behind or opening.kind.parameters[0] == "path" else []
    if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
        chain = _openings(holder, value.func.value)
        return chain if chain and value.func.attr in chain[0].kind.parts else []
    if isinstance(value, ast.Subscript) and isinstance(getattr(value.slice, "value", None), str):
        chain = _openings(holder, value.value)
        return chain if chain and chain[0].kind.has_named_parts else []
    return _openings(holder, earlier) if value and (earlier := _earlier_value(holder, value)) else []


def _earlier_value(holder: Holder, node: ast.expr) -> ast.expr | None:
    """What the same method has put in the variable or attribute."""
    scope_of = holder.module.scopes.scope_of
    values = [store.value for store in holder.stores if store.target.attr == own_attribute(node)]
    values += filter(None, [sole_value(holder.workspace, node)] if isinstance(node, ast.Name) else [])
    earlier = (one for one in values[::-1] if scope_of.get(one) is scope_of[node])
    return next((one for one in earlier if start(one) < start(node) and not holder.module.contains(one, node)), None)


def _opening(holder: Holder, call: ast.Call) -> _Opening | None:
    workspace = holder.workspace
    if kind := opener(workspace.library_name(call.func)):
        # Only the analysis can tell an archive from a plain array.
        is_handle = call.args and (not kind.may_be_data or call is holder.cause.node)
        return _Opening(call, call, kind, call.args[0]) if is_handle else None
    match callees(workspace, call):
        case [function] if workspace.module_of(function) is holder.module and not function.decorator_list:
            match after_docstring(function):
                case [ast.Return(value=result)] | [ast.Assign(), ast.Return(value=ast.Name() as result)] if result:
                    inner = sole_value(workspace, result) or result
                    parameters = open_parameters(workspace, function, call)
                    if isinstance(inner, ast.Call) and (kind := opener(workspace.library_name(inner.func))):
                        is_given = inner.args and call.args and [last_name(inner.args[0])] == parameters[:1]
                        if is_given and isinstance(inner.args[0], ast.Name) and not kind.may_be_data:
                            return _Opening(call, inner, kind, call.args[0])
        case [] if isinstance(call.func, ast.Attribute) and call.func.attr == "open" and _is_a_path(call.func.value):
            as_builtin = ast.copy_location(
                ast.Call(ast.Name("open"), [call.func.value, *call.args], call.keywords), call
            )
            return _Opening(call, as_builtin, kind, call.func.value) if (kind := opener("builtins.open")) else None
    return None


def _is_a_path(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) or "path" in last_name(getattr(node, "func", node)).lower()


def _require_read_only(holder: Holder, opening: _Opening) -> None:
    call, kind = opening.call, opening.kind
    is_spelled_out = not any(find(call, ast.Starred)) and all(one.arg for one in call.keywords)
    if getattr(sole_value(holder.workspace, opening.source) or opening.source, "value", None) in ("", ":memory:"):
        raise Declined("it is in memory, where no worker can open it; make it in the worker")
    for name, allowed in kind.read_only.items():
        given = argument(call, kind.parameters.index(name) if name in kind.parameters else None, name)
        text = holder.workspace.library_name(given) or ast.unparse(given) if given else ""
        if text not in allowed or not is_spelled_out:
            raise Declined("it may be open for writing, and opening it again could lose data; open it in the worker")


def _require_a_lasting_path(holder: Holder, opening: _Opening) -> None:
    workspace = holder.workspace
    for value in closure([opening.source], lambda node: given_to(workspace, node)):
        if isinstance(value, ast.Call) and is_known(workspace.library_name(value.func), "no_path"):
            raise Declined(f"it is opened from {workspace.cite(value)}, not from a plain path; make it in the worker")
    for call in find(holder.module.scopes.scope_of[opening.written], ast.Call):
        if called_method(call) == "unlink" or is_known(workspace.library_name(call.func), "deleting"):
            raise Declined(f"{workspace.cite(call)} may delete the file, which a worker could then not open")


class _Reopening:
    """Of the attributes that come from one opening call."""

    def __init__(self, holder: Holder, stores: list[Store], root: _Opening) -> None:
        self._holder = holder
        self._stores = stores
        self._root = root
        self._notes: list[str] = []
        """The lines that keep the arguments on the instance."""
        self._edits: list[Edit] = []
        self._contexts: list[str] = []
        self._path = self._attribute("path")

    def remade(self) -> Remade:
        holder, module = self._holder, self._holder.module
        first, statement = self._stores[0], module.statement(self._root.written)
        is_in_a_row = len({module.parent[store.statement] for store in self._stores}) == 1
        others = [holder.workspace.parent(one) for store in self._stores for one in holder.other_stores(store)]
        is_only_cleared = all(isinstance(one, ast.Assign) and ast.unparse(one.value) == "None" for one in others)
        if not is_in_a_row or not is_only_cleared or module.shares_a_line(statement):
            raise Declined(f"`self.{first.target.attr}` is set in several ways; open it again in `__setstate__`")
        self._note_the_path(statement)
        lines = [f"self.{store.target.attr} = {self._code(store.value)}" for store in self._stores]
        if self._contexts:
            lines = [f"with {', '.join(dict.fromkeys(self._contexts))}:", *(f"    {line}" for line in lines)]
        place, is_after = (statement.body[0], False) if isinstance(statement, ast.With) else (statement, True)
        self._edits.append(Insert(place, "\n".join(self._notes), after=is_after))
        names = [store.target.attr for store in self._stores]
        if not others and holder.is_always_run(first.statement):
            return Remade(names, lines, self._edits)
        key, path = module.quoted(names[0]), module.quoted(self._path.removeprefix("self."))
        return Remade(
            names, lines, self._edits, f"state.get({key}) is not None", f"{path} in state and {key} not in state"
        )

    def _attribute(self, role: str) -> str:
        return "self." + self._holder.unused_attribute(f"_{self._stores[0].target.attr.lstrip('_')}_{role}")

    def _note_the_path(self, statement: ast.stmt) -> None:
        """It has to hold in any working folder. `abspath` would refuse a descriptor, which `open` takes."""
        holder, root = self._holder, self._root
        path = kept(root.source)
        if not is_inert(holder.workspace, root.source):  # It must be worked out only once.
            if any(end(call) <= start(root.source) for call in find(statement, ast.Call)):
                raise Declined("its path may depend on what the statement does first; keep the path in a variable")
            self._edits += [Insert(statement, f"{self._path} = {path}"), Replace(root.source, self._path)]
            path = self._path
        if root.kind.once_per_process:
            self._notes.append(f"{self._path} = {holder.imports.spell('os.path.realpath')}({path})")
        else:
            self._notes.append(f"{self._path} = {holder.imports.spell('os.getcwd')}(), {path}")

    def _code(self, value: ast.expr) -> str:
        holder = self._holder
        if isinstance(value, ast.Call) and (opening := _opening(holder, value)):
            return self._call(opening)
        if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
            return f"{self._code(value.func.value)}.{called_method(value)}{self._arguments(value, [])}"
        if isinstance(value, ast.Subscript):
            return f"{self._code(value.value)}[{kept(value.slice)}]"
        earlier = _earlier_value(holder, value)
        if not isinstance(value, ast.Name) or not earlier:
            return kept(value)
        if isinstance(holder.module.parent[earlier], ast.withitem):
            self._contexts.append(f"{self._code(earlier)} as {value.id}")
            return value.id
        holders = (store.target for store in self._stores if last_name(store.value) == value.id)
        return next((kept(one) for one in holders if one.lineno < value.lineno), "") or self._code(earlier)

    def _call(self, opening: _Opening) -> str:
        holder, callee = self._holder, opening.call.func
        root = root_name(callee)
        if root in holder.module.scopes.variable_of and not holder.module.variable(root).is_global:
            raise Declined(f"`{last_name(root)}` is known only inside the method; import it at the top of the file")
        if opening.written is not self._root.written:
            return ast.unparse(callee) + self._arguments(opening.call, [self._code(opening.source)])
        if not opening.kind.once_per_process:
            path = f"{holder.imports.spell('os.path.join')}(*{self._path})"
            return ast.unparse(callee) + self._arguments(opening.call, [path])
        self._share(opening)
        return "_open_lmdb" + self._arguments(opening.call, [self._path])

    def _share(self, opening: _Opening) -> None:
        """A copy in the parent, or in a forked worker, has to find the environment that is open there."""
        holder, module = self._holder, self._holder.module
        name = sole_target(module.parent[opening.written])
        if name and (note := f"{_REGISTRY}[{self._path}] = {ast.unparse(name)}") not in self._notes:
            self._notes.append(note)
        code = _SHARING.format(
            registry=_REGISTRY,
            weak_dictionary=holder.imports.spell("weakref.WeakValueDictionary"),
            callee=ast.unparse(opening.call.func),
        )
        is_there = module.global_variable(_REGISTRY) is not None  # From the fix of another class.
        if len(opening.call.args) > 1 or is_there != ("_open_lmdb" in module.named):
            raise Declined("its arguments go by position, or the name `_open_lmdb` is taken")
        if not is_there:
            self._edits.append(Insert(module.top_statement(holder.node), code))

    def _arguments(self, call: ast.Call, first: list[str]) -> str:
        given = [
            *first,
            *(self._argument(one, f"argument_{place}") for place, one in list(enumerate(call.args))[len(first) :]),
        ]
        given += [f"{one.arg}={self._argument(one.value, one.arg or '')}" for one in call.keywords]
        if call.lineno == call.end_lineno:
            return f"({', '.join(given)})"
        return "\n".join(["(", *(f"    {one}," for one in given), ")"])

    def _argument(self, value: ast.expr, role: str) -> str:
        """Code for it that works in any method."""
        holder = self._holder
        if is_literal(value) or (holder.workspace.library_name(value) and last_name(value).isupper()):
            return kept(value)
        if not holder.module.contains(self._root.written, value) or not is_inert(holder.workspace, value):
            raise Declined(f"{holder.workspace.cite(value)} would have to be worked out again; keep it in a variable")
        attribute = self._attribute(role)
        self._notes.append(f"{attribute} = {kept(value)}")
        return attribute
