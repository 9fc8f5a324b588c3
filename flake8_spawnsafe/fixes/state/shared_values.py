"""A value that the parent sets and workers read, and how it is named and set again."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import NamedTuple

from ...findings import Finding
from ...syntax import targets_of
from ..plans import Declined
from ..tree.calls import bound_to, class_around
from ..tree.changes import changes
from ..tree.effects import sole_value, unknown_origin
from ..tree.module import ParsedFile
from ..tree.scopes import Variable
from ..tree.syntax import last_name
from ..tree.uses import identity_test, reads_of
from ..tree.workspace import Workspace
from .timing import BY_HAND, is_at_import, require_settled


class SharedValue(NamedTuple):
    code: str
    """For the value, in the file that makes the workers."""
    parameter: str
    lines: list[str]
    """They set it from the parameter."""
    is_changed: bool
    """Some code may change it in place."""


def shared_values(workspace: Workspace, finding: Finding, start: ast.Call) -> list[SharedValue]:
    """Raises Declined."""
    written = workspace.module(finding.cause.path)
    node = written.node_at(finding.cause)
    statement = written.statement(node) if node else None
    match statement:
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) | ast.For(iter=value):
            targets, sources = list(targets_of(statement)), [value]
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner)) as call):
            targets, sources = [ast.Subscript(owner, owner)], [*call.args, *(one.value for one in call.keywords)]
        case _:
            raise Declined(f"it is not set by a plain assignment; {BY_HAND}")
    _require_plain_data(workspace, sources)
    if len(targets) > 1:
        targets = [one for one in targets if _is_read_on_the_route(workspace, one, finding)] or targets
    return [_shared_value(workspace, statement, target, start) for target in targets]


def _require_plain_data(workspace: Workspace, sources: Iterable[ast.expr]) -> None:
    for unknown in filter(None, (unknown_origin(workspace, source) for source in sources)):
        raise Declined(f"{workspace.cite(unknown)} is not known to make plain data, of which a copy will do; {BY_HAND}")


def _is_read_on_the_route(workspace: Workspace, target: ast.expr, finding: Finding) -> bool:
    """The last step is where a worker reads it. Each of a statement's other targets has a finding of its own."""
    if isinstance(target, ast.Subscript):
        return True
    place = finding.route[-1].location
    module = workspace.module(place.path)
    reader = module.node_at(place)
    reads = (one for one in reads_of(workspace, target) if workspace.module_of(one) is module)
    return reader is not None and any(module.contains(module.statement(reader), one) for one in reads)


def _shared_value(workspace: Workspace, statement: ast.stmt, target: ast.expr, start: ast.Call) -> SharedValue:
    # It is a variable itself, or an attribute or the items of one.
    is_whole = isinstance(target, ast.Name) or (isinstance(target, ast.Attribute) and workspace.resolve(target))
    holder = target if is_whole else getattr(target, "value", target)
    owner_class = class_around(workspace, holder) if last_name(holder) == "cls" else None
    is_sole = owner_class and len(workspace.family(owner_class)) == 1
    variable = workspace.variable(owner_class) if owner_class and is_sole else workspace.resolve(holder)
    if not isinstance(variable, Variable) or not variable.is_global:
        raise Declined(f"it is not clear which variable holds it; {BY_HAND}")
    code = _spelling(workspace, variable, start, is_assigned=bool(is_whole))
    reads = workspace.references(variable)
    if test := identity_test(workspace, reads):
        raise Declined(f"a worker would get a copy of `{code}`, and {workspace.cite(test)} could tell; {BY_HAND}")
    changed = [] if isinstance(variable.bindings[0], ast.ClassDef) else changes(workspace, reads)
    parameter = f"parent_{variable.name.lower().strip('_')}"
    writes: list[ast.AST] = [*variable.bindings, *changed]
    setters = [statement]
    if is_whole:
        writes += workspace.stores_from_outside(variable)
        others = [one for one in variable.bindings if _is_assigned(workspace, one) and not is_at_import(workspace, one)]
        _require_plain_data(workspace, (source for one in others for source in bound_to(workspace, one)))
        setters += (workspace.module_of(one).statement(one) for one in others)
        lines = [f"global {code}"] * ("." not in code) + [f"{code} = {parameter}"]
    elif isinstance(target, ast.Attribute):
        code, parameter = f"{code}.{target.attr}", target.attr
        writes += (
            one
            for one in workspace.attributes(target.attr)
            if not isinstance(one.ctx, ast.Load) and last_name(one.value) != "self"
        )
        lines = [f"{code} = {parameter}"]
    else:
        lines = [_refilling(workspace, variable, changed, code, parameter)]
    require_settled(
        workspace, code, setters, writes, start, is_attribute=not is_whole and isinstance(target, ast.Attribute)
    )
    return SharedValue(code, parameter, lines, bool(changed))


def _is_assigned(workspace: Workspace, binding: ast.AST) -> bool:
    statement = workspace.module_of(binding).statement(binding)
    return isinstance(statement, ast.Assign | ast.For) and any(one is binding for one in targets_of(statement))


def _refilling(workspace: Workspace, variable: Variable, changed: list[ast.expr], code: str, parameter: str) -> str:
    """In place, as other files may have imported the container."""
    value = sole_value(workspace, variable.bindings[0])
    parents = list(map(workspace.parent, changed))
    only_grows = all(
        last_name(one) in ("update", "setdefault") or isinstance(getattr(one, "ctx", None), ast.Store)
        for one in parents
    )
    if isinstance(value, ast.Dict) and only_grows and all(one in workspace.references(variable) for one in changed):
        return f"{code}.update({parameter})"
    if isinstance(value, ast.List):
        return f"{code}[:] = {parameter}"
    raise Declined(f"`{code}` is no plain list, nor a dictionary that only grows; {BY_HAND}")


def _spelling(workspace: Workspace, variable: Variable, start: ast.Call, is_assigned: bool) -> str:
    """How the file that makes the workers names the variable, both there and at module level."""
    module = workspace.module_of(start)
    scopes = set(module.ancestors(start)) - {module.tree}
    for (scope, name), own in module.scopes.variables.items():
        is_hidden = any((one, name) in module.scopes.variables for one in scopes)
        is_imported = own.bindings and isinstance(own.bindings[0], ast.alias) and not module.is_guarded(own.bindings[0])
        if scope is module.tree and not is_hidden and (own is variable or is_imported):
            meaning = own if own is variable else workspace.resolve(own.bindings[0])
            if meaning is variable and (own is variable or not is_assigned):
                return name
            if isinstance(meaning, ParsedFile) and meaning.tree is variable.scope:
                return f"{name}.{variable.name}"
    raise Declined(f"`{variable.name}` has no name where the workers are made; {BY_HAND}")
