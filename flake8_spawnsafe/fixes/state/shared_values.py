"""A value that the parent sets and workers read, and how it is named and set again."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import NamedTuple

from ...findings import Finding
from ...rules.lost_state import PASS_THE_ARGUMENTS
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
from .timing import is_at_import, require_settled


class SharedValue(NamedTuple):
    code: str
    """For the value, in the file that makes the workers."""
    parameter: str
    setter: str
    """The statement that sets it from the parameter."""
    is_changed: bool
    """Some code may change it in place."""
    is_variable: bool = False
    """The setter binds a name, which must be declared global."""


def shared_values(workspace: Workspace, finding: Finding, start: ast.Call) -> list[SharedValue]:
    """Raises Declined."""
    if finding.hint.startswith(PASS_THE_ARGUMENTS):
        raise Declined("each worker has to make the object itself")
    written = workspace.module(finding.cause.path)
    node = written.node_at(finding.cause)
    statement = written.statement(node) if node else None
    match statement:
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value) | ast.For(iter=value):
            targets, sources = list(targets_of(statement)), [value]
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner)) as call):
            targets, sources = [ast.Subscript(owner, owner)], [*call.args, *(one.value for one in call.keywords)]
        case _:
            raise Declined("it is not set by a plain assignment")
    _require_plain_data(workspace, sources)
    if len(targets) > 1:
        targets = [one for one in targets if _is_read_on_the_route(workspace, one, finding)] or targets
    return [_shared_value(workspace, statement, target, start) for target in targets]


def _require_plain_data(workspace: Workspace, sources: Iterable[ast.expr]) -> None:
    for unknown in filter(None, (unknown_origin(workspace, source) for source in sources)):
        raise Declined(f"{workspace.cite(unknown)} is not known to make plain data, of which a copy will do")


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
    """The target is a variable itself, or an attribute or the items of one."""
    is_whole = isinstance(target, ast.Name) or (isinstance(target, ast.Attribute) and bool(workspace.resolve(target)))
    variable = _global_named(workspace, target if is_whole else getattr(target, "value", target))
    code = _spelling(workspace, variable, start, is_assigned=is_whole)
    reads = workspace.references(variable)
    if test := identity_test(workspace, reads):
        raise Declined(f"a worker would get a copy of `{code}`, and {workspace.cite(test)} could tell")
    changed = [] if isinstance(variable.bindings[0], ast.ClassDef) else changes(workspace, reads)
    parameter = f"parent_{variable.name.lower().strip('_')}"
    writes: list[ast.AST] = [*variable.bindings, *changed]
    if is_whole:
        setters = [statement, *_later_assignments(workspace, variable)]
        require_settled(workspace, code, setters, [*writes, *workspace.stores_from_outside(variable)], start)
        return SharedValue(code, parameter, f"{code} = {parameter}", bool(changed), is_variable="." not in code)
    if isinstance(target, ast.Attribute):
        code = f"{code}.{target.attr}"
        stores = (one for one in workspace.attributes(target.attr) if not isinstance(one.ctx, ast.Load))
        writes += (one for one in stores if last_name(one.value) != "self")
        require_settled(workspace, code, [statement], writes, start, is_attribute=True)
        return SharedValue(code, target.attr, f"{code} = {target.attr}", bool(changed))
    setter = _refilling(workspace, variable, changed, code, parameter)
    require_settled(workspace, code, [statement], writes, start)
    return SharedValue(code, parameter, setter, bool(changed))


def _global_named(workspace: Workspace, holder: ast.expr) -> Variable:
    owner_class = class_around(workspace, holder) if last_name(holder) == "cls" else None
    is_sole = owner_class and len(workspace.family(owner_class)) == 1
    variable = workspace.variable(owner_class) if owner_class and is_sole else workspace.resolve(holder)
    if not isinstance(variable, Variable) or not variable.is_global:
        raise Declined("it is not clear which variable holds it")
    return variable


def _later_assignments(workspace: Workspace, variable: Variable) -> list[ast.stmt]:
    """Those after the import. Any of them may have made the value that is sent, so each must make plain data."""
    targets = [one for one in variable.bindings if _is_assigned(workspace, one) and not is_at_import(workspace, one)]
    _require_plain_data(workspace, (source for one in targets for source in bound_to(workspace, one)))
    return [workspace.module_of(one).statement(one) for one in targets]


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
    raise Declined(f"`{code}` is no plain list, nor a dictionary that only grows")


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
    raise Declined(f"`{variable.name}` has no name where the workers are made")
