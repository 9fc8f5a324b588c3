"""A local or guarded class moves to module level. Values that it captures become arguments of its constructor."""

from __future__ import annotations

import ast

from ...syntax import FunctionNode
from ..plans import Declined, Edit, Insert, Plan, Redefine, Replace, kept
from ..tree.calls import call_of
from ..tree.effects import is_the_command_line, unknown_base
from ..tree.imports import AddedImports
from ..tree.module import first_free
from ..tree.scopes import Variable
from ..tree.syntax import after_docstring, argument, find, last_name, positional_parameters
from ..tree.uses import uses
from ..tree.workspace import Cause
from .captures import captures_of, moving_edits, require_movable
from .movable import is_free_at_module_level, is_set_above
from .move_function import require_a_better_place
from .observers import observers, tells_apart
from .partials import Partial, annotation_of, require_same_as_partial

# With these, a class makes instances of itself or lists their attributes.
_SEE_THE_CLASS = {
    *("__class__", "__dict__", "__getstate__", "__new__", "__reduce__", "__setattr__", "__slots__"),
    *("cls", "type", "vars"),
}
_CLASS_MAKERS = {"collections.namedtuple", "typing.NamedTuple", "enum.Enum", "enum.IntEnum"}


def plan(cause: Cause) -> Plan | None:
    module, node = cause.module, cause.node
    if not isinstance(node, ast.ClassDef):
        return _made_by_a_call(cause)
    require_a_better_place(cause)
    captures = captures_of(cause, node)
    require_movable(cause, node, captures)
    edits = moving_edits(module, node, [*captures.companions, node], kept(node))
    if not captures.values:
        for observer in filter(tells_apart, observers(cause.workspace, module.variable(node).reads)):
            if observer not in ast.walk(module.top_statement(node)) and not module.variable(node).is_global:
                raise Declined(f"it is a new class each time, and {cause.workspace.cite(observer)} could tell")
        return Plan(f"moved {node.name} to module level", [*edits, *captures.importing(module, node)])
    names = tuple(variable.name for variable in captures.values)
    edits = [*_passing(cause, node, captures.values), *edits, *captures.importing(module, node)]
    return Plan(f"moved {node.name} to module level, and passed it {', '.join(names)}", edits, newly_sent=names)


def _passing(cause: Cause, node: ast.ClassDef, values: list[Variable]) -> list[Edit]:
    """Each instance is given the values, and its methods read them from `self`."""
    module, workspace = cause.module, cause.workspace
    names = tuple(variable.name for variable in values)
    methods = [one for one in node.body if isinstance(one, FunctionNode)]
    constructor = next((one for one in methods if one.name == "__init__"), None)
    mentions = module.variable(node).reads
    is_plain = (
        not node.decorator_list and not unknown_base(workspace, node) and (constructor or _has_no_init(cause, node))
    )
    used = {last_name(part) or getattr(part, "name", "") for one in workspace.ancestry(node) for part in ast.walk(one)}
    entries = [workspace.entry(base) for one in workspace.ancestry(node) for base in one.bases]
    is_plain = is_plain and all(entry.role in ("dataset", "process") for entry in entries if entry)
    if not is_plain or used & _SEE_THE_CLASS or any(module.contains(node, one) for one in mentions):
        raise Declined(f"it uses `{names[0]}`, which does not exist at module level; pass that to its constructor")
    for look in _looks_at_attributes(cause):
        raise Declined(f"its objects would have to keep `{names[0]}`, and {workspace.cite(look)} could tell")
    for mention in mentions:
        require_same_as_partial(cause, node, values, mention, [mention])

    edits: list[Edit] = []
    stores = []
    prefix = "_captured" if any(entries) else ""  # The base has private names of its own.
    for variable in values:
        attribute = first_free((f"{prefix}_{variable.name.lstrip('_')}",), used)
        for read in (read for read in variable.reads if module.contains(node, read)):
            method = next((one for one in methods if any(module.contains(line, read) for line in one.body)), None)
            if not method or positional_parameters(method)[:1] != ["self"] or _hides_self(method):
                raise Declined(
                    f"it uses `{variable.name}` outside its methods, and that does not exist at module level"
                )
            if method is not constructor:
                edits.append(Replace(read, f"self.{attribute}"))
                stores.append(f"self.{attribute} = {variable.name}")
    declared = tuple(one.name + annotation_of(module, one, node) for one in values)
    lines = list(dict.fromkeys(stores))
    if constructor:
        edits.append(Redefine(constructor, "__init__", keyword_only=declared))
        edits += [Insert(after_docstring(constructor)[0], "\n".join(lines))] if lines else []
    else:
        edits.append(Insert(methods[0], "\n    ".join([f"def __init__(self, *, {', '.join(declared)}):", *lines])))

    imports = AddedImports(module)
    for mention in mentions:
        call = module.parent[mention]
        if isinstance(call, ast.Call) and call.func is mention and not any(find(call, ast.Starred)):
            given = [*map(kept, call.args), *map(_keyword, call.keywords), *(f"{name}={name}" for name in names)]
            edits.append(Replace(call, f"{node.name}({', '.join(given)})"))
        else:
            partial = Partial(keyword_only=names, values={name: name for name in names})
            edits.append(Replace(mention, partial.call(node.name, imports)))
    return [*imports.edits(), *edits]


def _looks_at_attributes(cause: Cause) -> list[ast.AST]:
    """Code that lists the attributes of anything but its own object or the command line's options.

    In another file, it must be seen to get one of the class's objects.
    """
    module, workspace = cause.module, cause.workspace
    looks: dict[ast.AST, ast.expr | None] = {one: one.value for one in workspace.attributes("__dict__")}
    for name in workspace.mentions_of("builtins.vars"):
        call = call_of(workspace, name)
        looks[name] = argument(call, 0) if call else None
    made = (call_of(workspace, read) for read in module.variable(cause.node).reads)
    reached = {use.node for use in uses(workspace, filter(None, made))}
    near = {look: owner for look, owner in looks.items() if workspace.module_of(look) is module or owner in reached}
    others = {look: owner for look, owner in near.items() if last_name(owner) != "self"}
    return [look for look, owner in others.items() if not is_the_command_line(workspace, owner)]


def _keyword(keyword: ast.keyword) -> str:
    return f"{keyword.arg}={kept(keyword.value)}" if keyword.arg else f"**{kept(keyword.value)}"


def _has_no_init(cause: Cause, node: ast.ClassDef) -> bool:
    """Its bases take no arguments, and set nothing up."""
    entries = map(cause.workspace.entry, node.bases)
    return all(entry and entry.role == "dataset" and not entry.parameters for entry in entries)


def _hides_self(method: FunctionNode) -> bool:
    return sum(one.arg == "self" for one in find(method, ast.arg)) > 1


def _made_by_a_call(cause: Cause) -> Plan | None:
    """As in `Point = namedtuple("Point", "x y")`."""
    module = cause.module
    match statement := module.statement(cause.node):
        case ast.Assign(
            targets=[ast.Name() as target], value=ast.Call(func=maker, args=[ast.Constant(value=name), *_])
        ):
            if module.qualified(maker) not in _CLASS_MAKERS or name != target.id or module.shares_a_line(statement):
                return None
            require_a_better_place(cause)
            variable = module.variable(target)
            if len(variable.bindings) > 1 or not is_free_at_module_level(cause, variable):
                raise Declined(f"the name `{target.id}` also stands for something else")
            for read in find(statement.value, ast.Name):
                if not module.qualified(read) or not is_set_above(module, module.variable(read), statement):
                    raise Declined(f"it uses `{read.id}`, which may be something else at module level")
            return Plan(
                f"moved {target.id} to module level", moving_edits(module, statement, [statement], kept(statement))
            )
    return None
