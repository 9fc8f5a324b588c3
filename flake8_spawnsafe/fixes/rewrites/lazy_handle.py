"""A handle that `__init__` opens for reading is opened on first use, and dropped in `__getstate__`."""

from __future__ import annotations

import ast

from ..plans import Declined, Edit, Insert, Plan, Remove, Replace, kept
from ..reading.classes import Holder, own_attribute
from ..reading.effects import is_immutable, is_inert
from ..reading.handles import LMDB, derived_from, opener_of, opening_call
from ..reading.held_handles import Handle, HeldHandles
from ..reading.imports import Imports
from ..reading.syntax import find, last_name, root_name, start
from ..reading.workspace import Site

# Opening later could then find no file, or raise where nothing catches it: `__init__` goes on opening it.
_TIMING_MATTERS = (
    r"\b(chdir|remove|unlink|rename|os\.replace|rmtree|move|\w*Temporary\w+)\("
    r"|\bexcept *:|\bexcept\b.*\b(Exception|OSError|IOError|FileNotFoundError|\w+\.\w*Error)\b"
)
_OPEN_LMDB = """\
{cache} = {weak_dictionary}()


def {function}(path, **options):
    # One process must not open one LMDB path twice.
    key = {realpath}(path)
    env = {cache}.get(key)
    if env is None:
        env = {cache}[key] = {opener}(path, **options)
    return env
"""


def plan(site: Site) -> Plan | None:
    module = site.module
    for cause in (
        site.node,
        *(call for call in find(module.tree, ast.Call) if opening_call(module, call) is site.node),
    ):
        if holder := Holder.around(site, cause):
            held = HeldHandles(holder)
            if any(cause in one.calls or cause is one.value for one in held.by_attribute.values()):
                return _Rewrite(holder, held).plan()
    return None


class _Rewrite:
    """It takes all of the class's handles at once, as one `__getstate__` has to drop them all."""

    def __init__(self, holder: Holder, held: HeldHandles) -> None:
        self._holder = holder
        self._held = held
        self._module = holder.module
        self._imports = Imports(holder.module)
        self._edits: list[Edit] = []
        self._stored: dict[ast.expr, str] = {}
        self._stores: dict[ast.stmt, list[str]] = {}
        self._inlined: dict[ast.Name, ast.expr] = {}
        self._lmdb_opener = ""

    def plan(self) -> Plan:
        holder, handles = self._holder, self._held.by_attribute
        for handle in handles.values():
            self._held.require_reopenable(handle)
        holder.require_plain_pickling()
        decorator = self._imports.spell("functools.cached_property")
        openings = {name: self._opening(handle) for name, handle in handles.items()}
        methods = [
            f"@{decorator}\ndef {name}(self):\n{_indented(code.format('return'))}" for name, code in openings.items()
        ]
        self._edits.append(holder.adding("\n".join([*methods, holder.dropping(list(handles))])))
        self._edit_constructor(openings)
        names = ", ".join(f"{holder.node.name}.{name}" for name in handles)
        return Plan(f"made {names} open on first use", [*self._imports.edits(), *self._edits])

    def _opening(self, handle: Handle) -> str:
        """Code that opens it from any method, with `{}` for what is done with the result."""
        contexts: list[str] = []
        result = f"{{}} {self._code(handle.value, handle, contexts)}"
        return f"with {', '.join(contexts)}:\n{_indented(result)}" if contexts else result

    def _code(self, value: ast.expr, handle: Handle, contexts: list[str]) -> str:
        if source := derived_from(value):
            step = ast.unparse(value).removeprefix(ast.unparse(source))
            return self._code(source, handle, contexts) + (
                f"[{kept(value.slice)}]" if isinstance(value, ast.Subscript) else step
            )
        if isinstance(value, ast.Name) and (local := self._held.local_value(value)):
            self._inlined[value] = local
            if isinstance(self._module.parent[local], ast.withitem):
                contexts.append(f"{self._code(local, handle, contexts)} as {value.id}")
                return value.id
            return self._code(local, handle, contexts)
        if not isinstance(value, ast.Call):
            return ast.unparse(value)

        def given(node: ast.expr, role: str) -> str:
            return (
                self._code(node, handle, contexts) if self._held.origins(node) else self._argument(node, role, handle)
            )

        arguments = [given(one, f"argument_{index}" if index else "path") for index, one in enumerate(value.args)]
        arguments += [f"{one.arg}={given(one.value, one.arg or '')}" for one in value.keywords]
        if any(isinstance(one, ast.Starred) for one in value.args) or not all(one.arg for one in value.keywords):
            raise Declined("its arguments are not spelled out")
        is_on_path = isinstance(value.func, ast.Attribute) and not self._module.qualified(value.func)
        callee = (
            f"{given(value.func.value, 'path')}.open"
            if is_on_path and isinstance(value.func, ast.Attribute)
            else self._callee(value)
        )
        if value.lineno == value.end_lineno:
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
            self._stores.setdefault(handle.statement, []).append(f"{self._stored[value]} = {kept(value)}")
        return self._stored[value]

    def _attribute_with(self, value: ast.expr, handle: Handle) -> str | None:
        """One that holds the value already, and for good."""
        holder = self._holder
        trees: list[ast.AST] = [*(module.tree for module in holder.site.involved), *holder.relatives()]
        stores = {node for tree in trees for node in find(tree, ast.Attribute) if not isinstance(node.ctx, ast.Load)}
        for attribute, statement in holder.assignments():
            is_copy = (
                isinstance(value, ast.Name) and isinstance(statement.value, ast.Name) and statement.value.id == value.id
            )
            is_earlier = self._module.parent[statement] is holder.constructor and start(statement) < start(
                handle.statement
            )
            is_set_once = [node.attr for node in stores].count(attribute) == 1
            if (is_copy or attribute == own_attribute(value)) and is_earlier and is_set_once:
                return attribute
        return None

    def _callee(self, call: ast.Call) -> str:
        module = self._module
        if (root := root_name(call.func)) and not module.variable(root).is_global:
            raise Declined(f"`{root.id}` is known only inside `__init__`")
        # An environment that one instance closes cannot be shared with others.
        if opener_of(module, call) not in LMDB or len(call.args) > 1 or self._held.are_closed:
            return ast.unparse(call.func)
        self._lmdb_opener = self._lmdb_opener or self._add_lmdb_opener(call)
        return self._lmdb_opener

    def _add_lmdb_opener(self, call: ast.Call) -> str:
        module, top = self._module, self._module.top_statement(call)
        earlier = module.global_variable("_open_lmdb")
        if earlier and _OPEN_LMDB.split("\n")[4].strip() in module.text:  # From the fix of another class.
            return earlier.name
        function = module.unused_name("_open_lmdb")
        code = _OPEN_LMDB.format(
            function=function,
            cache=module.unused_name("_LMDB_ENVS"),
            weak_dictionary=self._imports.spell("weakref.WeakValueDictionary"),
            realpath=self._imports.spell("os.path.realpath"),
            opener=ast.unparse(call.func),
        )
        self._edits.append(Insert(top, code))
        return function

    def _edit_constructor(self, openings: dict[str, str]) -> None:
        module = self._module
        new: dict[ast.stmt, list[str]] = {}
        for name, handle in self._held.by_attribute.items():
            lines = new[handle.statement] = self._stores.get(handle.statement, [])
            if self._must_open_at_once(handle):
                lines.append(openings[name].format(f"self.{name} ="))
        for value, local in {value: local for local, value in self._inlined.items()}.items():
            statement = module.statement(value)
            is_needed = not all(read in self._inlined for read in module.variable(local).reads)
            if isinstance(statement, ast.With):
                if not is_needed and len(statement.items) == 1 and all(one in new for one in statement.body):
                    new[statement] = [line for one in statement.body for line in new.pop(one)]
            elif not is_needed and not module.shares_a_line(statement):
                new[statement] = []
            elif any(self._held.opener(call) in LMDB for call in self._held.origins(value)):
                self._share_local(local, value)
        for statement, lines in new.items():
            if not lines and not any(new.get(one, True) for one in module.block(statement)):
                lines.append("pass")
            self._edits.append(Replace(statement, "\n".join(lines)) if lines else Remove(statement))

    def _must_open_at_once(self, handle: Handle) -> bool:
        module = self._module
        block = module.block(handle.statement)
        following = block[block.index(handle.statement) + 1 :]
        heads = (
            getattr(one, "test", None) or (one.items[0] if isinstance(one, ast.With) else one) for one in following
        )
        uses = (node for head in heads if not hasattr(head, "body") for node in find(head, ast.Attribute))
        is_used_at_once = handle.attribute in map(own_attribute, uses)
        return not is_used_at_once and self._holder.site.mentions(_TIMING_MATTERS)

    def _share_local(self, local: ast.Name, value: ast.expr) -> None:
        """The constructor goes on using its own variable for the environment, which has to be the same one."""
        module = self._module
        is_closed = any(last_name(module.parent[read]) == "close" for read in module.variable(local).reads)
        if (
            not isinstance(value, ast.Call)
            or opener_of(module, value) not in LMDB
            or not self._lmdb_opener
            or is_closed
        ):
            raise Declined("the environment would be opened twice")
        self._edits.append(Replace(value.func, self._lmdb_opener))


def _indented(code: str) -> str:
    return "".join(f"    {line}\n" for line in code.rstrip("\n").split("\n"))
