"""A nested or guarded function moves to module level, with `functools.partial` for what it captures."""

from __future__ import annotations

import ast
import contextlib
import re

from ..plans import Declined, Edit, Insert, Plan, Redefine, Replace, kept
from ..tree.imports import AddedImports
from ..tree.syntax import Function, after_docstring, end, start
from ..tree.workspace import Cause
from .captures import Captures, captures_of, moving_edits, moving_with
from .movable import require_header_available
from .partials import Partial, is_inspected, require_same_as_partial


def plan(site: Cause) -> Plan | None:
    module, function = site.module, site.node
    if not isinstance(function, Function):
        return None
    require_a_better_place(site)
    with contextlib.suppress(Declined):
        edits = moving_edits(module, function, [*moving_with(site, function), function], kept(function))
        return Plan(f"moved {function.name}() to module level", edits)

    captures = captures_of(site, function)
    _require_plain(site, function, captures)
    partial = Partial.of(module, function, captures.values)
    name = module.unused_name("_" + function.name.lstrip("_"))
    imports = AddedImports(module)
    edits = _stand_in(site, function, captures, partial.call(name, imports) if partial else name, bool(partial))
    edits.append(Redefine(function, name, partial.first, partial.last, partial.keyword_only, tuple(partial.defaults)))
    if captures.imports:
        code = "\n".join(module.import_of(alias) for alias in captures.imports)
        edits.append(Insert(after_docstring(function)[0], f"{code}\n\n"))
    return Plan(f"moved {function.name}() to module level as {name}()", [*imports.edits(), *edits])


def require_a_better_place(site: Cause) -> None:
    if site.module.path.endswith("__main__.py"):
        raise Declined("it has to move to another module, as workers do not import __main__.py")
    if site.module.top_statement(site.node) is site.node:
        raise Declined("it is at module level already")


def _require_plain(site: Cause, function: Function, captures: Captures) -> None:
    module = site.module
    variable = module.variable(function)
    if function.decorator_list:
        raise Declined("it has a decorator, which would no longer be applied each time")
    if isinstance(module.scopes.scope_of[function], ast.ClassDef):
        raise Declined("it is part of a class")
    if any(module.contains(function, read) for read in variable.reads):
        raise Declined("it refers to itself")
    if any(isinstance(module.parent[read], ast.Attribute) for read in variable.reads):
        raise Declined("its attributes are used")
    if is_inspected(site):
        raise Declined("the program looks at its functions' names or signatures, which would change")
    require_header_available(site, function, [*captures.companions])


def _stand_in(site: Cause, function: Function, captures: Captures, value: str, is_partial: bool) -> list[Edit]:
    """Move the function, and leave `value` where it was defined, or else where it is used."""
    module = site.module
    variable = module.variable(function)
    uses = variable.reads
    if is_partial:
        _require_no_decorator(site, function)

    def at_definition() -> list[Edit]:
        if is_partial:
            require_same_as_partial(site, function, captures.values, function, uses)
        moves = moving_edits(module, function, captures.companions, kept(function))
        return [*moves, Replace(function, f"{function.name} = {value}")]

    def at_use() -> list[Edit]:
        if is_partial:
            require_same_as_partial(site, function, captures.values, uses[0], uses)
        moves = moving_edits(module, function, [*captures.companions, function], kept(function))
        return [*moves, Replace(uses[0], value)]

    has_one_use = (
        len(variable.bindings) == len(uses) == 1
        and module.scopes.scope_of[uses[0]] is module.scopes.scope_of[function]
        and any(module.contains(later, uses[0]) for later in module.block(function) if start(later) > end(function))
        and not Partial.of(module, function, ()).defaults
    )
    if not has_one_use:
        return at_definition()
    reads_better_at_use = not is_partial or isinstance(module.parent[uses[0]], ast.Return)
    first, second = (at_use, at_definition) if reads_better_at_use else (at_definition, at_use)
    with contextlib.suppress(Declined):
        return first()
    return second()


def _require_no_decorator(site: Cause, function: Function) -> None:
    """What a decorator returns may end up as a method."""
    for outer in site.module.ancestors(function):
        if isinstance(outer, Function):
            name = re.escape(outer.name)
            patching = (
                rf"^\s*(?!self\.)\w+\.[\w.]+ *= *[\w.]*\b{name}\(|setattr\(.*\b{name}\(|^\s+(\w+) *= *{name}\(\1\b"
            )
            if any(site.workspace.search(rf"^\s*@[\w.]*\b{name}\b" + (f"|{patching}" if function.args.vararg else ""))):
                raise Declined(f"`{outer.name}` is used as a decorator, and a partial cannot stand in for a method")
