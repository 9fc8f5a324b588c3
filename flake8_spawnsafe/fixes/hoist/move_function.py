"""A nested or guarded function moves to module level, with `functools.partial` for what it captures."""

from __future__ import annotations

import ast
import contextlib

from ...syntax import FunctionNode
from ..plans import Declined, Edit, Plan, Redefine, Replace, kept
from ..tree.imports import AddedImports
from ..tree.syntax import end, start
from ..tree.workspace import Cause
from .captures import Captures, captures_of, moving_edits, require_movable
from .movable import require_header_available
from .observers import observers, tells_apart
from .partials import Partial, require_same_as_partial


def plan(cause: Cause) -> Plan | None:
    module, function = cause.module, cause.node
    if not isinstance(function, FunctionNode):
        return None
    require_a_better_place(cause)
    captures = captures_of(cause, function)
    found = observers(cause.workspace, module.variable(function).reads)
    with contextlib.suppress(Declined):
        if not captures.values and not any(map(tells_apart, found)):
            require_movable(cause, function, captures)
            edits = moving_edits(module, function, [*captures.companions, function], kept(function))
            return Plan(f"moved {function.name}() to module level", [*edits, *captures.importing(module, function)])

    _require_plain(cause, function, captures)
    for observer in found:
        raise Declined(f"{cause.workspace.cite(observer)} may do more than call it, and its name would change")
    partial = Partial.of(cause, function, captures.values)
    name = module.unused_name("_" + function.name.lstrip("_"))
    imports = AddedImports(module)
    edits = _stand_in(cause, function, captures, partial, partial.call(name, imports) if partial else name)
    first, last, keyword_only = map(partial.declared, (partial.first, partial.last, partial.keyword_only))
    edits.append(Redefine(function, name, first, last, keyword_only, tuple(partial.defaults)))
    edits = [*imports.edits(), *edits, *partial.edits, *captures.importing(module, function)]
    return Plan(
        f"moved {function.name}() to module level as {name}()", edits, newly_sent=tuple(partial.values.values())
    )


def require_a_better_place(cause: Cause) -> None:
    if cause.module.path.endswith("__main__.py"):
        raise Declined("it has to move to another module, as workers do not import __main__.py")
    if cause.module.top_statement(cause.node) is cause.node:
        raise Declined("it is at module level already")


def _require_plain(cause: Cause, function: FunctionNode, captures: Captures) -> None:
    module = cause.module
    variable = module.variable(function)
    if function.decorator_list:
        raise Declined("it has a decorator, which would no longer be applied each time")
    if isinstance(module.scopes.scope_of[function], ast.ClassDef):
        raise Declined("it is part of a class")
    if any(module.contains(function, read) for read in variable.reads):
        raise Declined("it refers to itself")
    require_header_available(cause, function, [*captures.companions])


def _stand_in(cause: Cause, function: FunctionNode, captures: Captures, partial: Partial, value: str) -> list[Edit]:
    """Move the function, and leave `value` where it was defined, or else where it is used."""
    module = cause.module
    variable = module.variable(function)
    uses = variable.reads

    def at_definition() -> list[Edit]:
        if partial:
            require_same_as_partial(cause, function, captures.values, function, uses)
        moves = moving_edits(module, function, captures.companions, kept(function))
        return [*moves, Replace(function, f"{function.name} = {value}")]

    def at_use() -> list[Edit]:
        if partial:
            require_same_as_partial(cause, function, captures.values, uses[0], uses)
        moves = moving_edits(module, function, [*captures.companions, function], kept(function))
        return [*moves, Replace(uses[0], value)]

    has_one_use = (
        len(variable.bindings) == len(uses) == 1
        and module.scopes.scope_of[uses[0]] is module.scopes.scope_of[function]
        and any(module.contains(later, uses[0]) for later in module.block(function) if start(later) > end(function))
        and not partial.defaults
    )
    if not has_one_use:
        return at_definition()
    reads_better_at_use = not partial or isinstance(module.parent[uses[0]], ast.Return)
    first, second = (at_use, at_definition) if reads_better_at_use else (at_definition, at_use)
    with contextlib.suppress(Declined):
        return first()
    return second()
