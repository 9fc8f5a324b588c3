"""A value that the parent sets and workers read, and whether it can be read where the workers are made."""

from __future__ import annotations

import ast
from itertools import pairwise
from typing import NamedTuple

from ...findings import Finding
from ...syntax import FunctionNode
from ..plans import Declined
from ..tree.calls import callers, class_around, entry_of, may_repeat
from ..tree.changes import changes
from ..tree.effects import sole_value, unknown_origin
from ..tree.module import ParsedFile
from ..tree.scopes import Variable
from ..tree.syntax import last_name
from ..tree.uses import identity_test
from ..tree.workspace import Workspace

_BY_HAND = "pass it to the workers yourself"


class SharedValue(NamedTuple):
    code: str
    """For the value, in the file that makes the workers."""
    parameter: str
    lines: list[str]
    """They set it from the parameter."""
    is_changed: bool
    """Some code may change it in place."""


def shared_value(workspace: Workspace, finding: Finding, start: ast.Call) -> SharedValue:
    """Raises Declined."""
    written = workspace.module(finding.cause.path)
    node = written.node_at(finding.cause)
    statement = written.statement(node) if node else None
    match statement:
        case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
            sources = [value]
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner)) as call):
            target, sources = ast.Subscript(owner, owner), [*call.args, *(one.value for one in call.keywords)]
        case _:
            raise Declined(f"it is not set by a plain assignment; {_BY_HAND}")
    for unknown in filter(None, (unknown_origin(workspace, source) for source in sources)):
        raise Declined(
            f"{workspace.cite(unknown)} is not known to make plain data, of which a copy will do; {_BY_HAND}"
        )

    # It is a variable itself, or an attribute or the items of one.
    is_whole = isinstance(target, ast.Name) or (isinstance(target, ast.Attribute) and workspace.resolve(target))
    holder = target if is_whole else getattr(target, "value", target)
    owner_class = class_around(workspace, holder) if last_name(holder) == "cls" else None
    is_sole = owner_class and len(workspace.family(owner_class)) == 1
    variable = workspace.variable(owner_class) if owner_class and is_sole else workspace.resolve(holder)
    if not isinstance(variable, Variable) or not variable.is_global:
        raise Declined(f"it is not clear which variable holds it; {_BY_HAND}")
    code = _spelling(workspace, variable, start, is_assigned=bool(is_whole))
    reads = workspace.references(variable)
    if test := identity_test(workspace, reads):
        raise Declined(f"a worker would get a copy of `{code}`, and {workspace.cite(test)} could tell; {_BY_HAND}")
    changed = [] if isinstance(variable.bindings[0], ast.ClassDef) else changes(workspace, reads)
    parameter = f"parent_{variable.name.lower().strip('_')}"
    writes: list[ast.AST] = [*variable.bindings, *changed]
    if is_whole:
        writes += workspace.stores_from_outside(variable)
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
    assert statement is not None
    _require_settled(
        workspace, code, statement, writes, start, is_attribute=not is_whole and isinstance(target, ast.Attribute)
    )
    return SharedValue(code, parameter, lines, bool(changed))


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
    raise Declined(f"`{code}` is no plain list, nor a dictionary that only grows; {_BY_HAND}")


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
    raise Declined(f"`{variable.name}` has no name where the workers are made; {_BY_HAND}")


def _require_settled(
    workspace: Workspace, code: str, statement: ast.stmt, writes: list[ast.AST], start: ast.Call, is_attribute: bool
) -> None:
    """The value is read as the call is made, and a fork took it as the workers started."""
    entry = entry_of(workspace, start)
    starts_at_once = bool(entry and entry.starts) and not any(one.arg == "maxtasksperchild" for one in start.keywords)
    later = [one for one in writes if not _is_at_import(workspace, one)]
    is_always_there = len(later) < len(writes) and not is_attribute
    if not is_always_there and not _precedes(workspace, statement, start):
        raise Declined(f"`{code}` may not be set yet where the workers are made; {_BY_HAND}")
    for write in () if starts_at_once else later:
        is_repeated = may_repeat(workspace, write) and not _is_beside_a_with(workspace, write, start)
        if is_repeated or not _precedes(workspace, workspace.module_of(write).statement(write), start):
            raise Declined(f"{workspace.cite(write)} may be set again before the workers start; {_BY_HAND}")


def _is_beside_a_with(workspace: Workspace, write: ast.AST, start: ast.Call) -> bool:
    """The workers have then ended by the time that the write comes round again."""
    module = workspace.module_of(start)
    is_beside = workspace.module_of(write) is module and module.statement(write) in module.block(
        module.statement(start)
    )
    return is_beside and isinstance(module.parent[start], ast.withitem)


def _is_at_import(workspace: Workspace, node: ast.AST) -> bool:
    module = workspace.module_of(node)
    return module.statement(node) is module.top_statement(node)


def _precedes(workspace: Workspace, first: ast.AST, node: ast.AST, asking: tuple[ast.AST, ...] = ()) -> bool:
    """Whether each way to the node runs the statement before it."""
    module = workspace.module_of(node)
    for child, parent in pairwise((node, *module.ancestors(node))):
        if isinstance(child, ast.stmt) and not isinstance(child, FunctionNode | ast.ClassDef):
            if any(_runs(workspace, one, first) for one in module.block(child)[: module.block(child).index(child)]):
                return True
        if isinstance(parent, FunctionNode):
            calls = [] if parent in asking else callers(workspace, parent)
            return bool(calls) and all(_precedes(workspace, first, call, (*asking, parent)) for call in calls)
    return False


def _runs(workspace: Workspace, statement: ast.stmt, first: ast.AST) -> bool:
    """It is that statement, a `with open()` around it, or the one call of a function that has it at its top level."""
    if isinstance(statement, ast.With) and any(_runs(workspace, one, first) for one in statement.body):
        # Any other manager may swallow an error on the way.
        return all(last_name(getattr(item.context_expr, "func", None)) == "open" for item in statement.items)
    function = workspace.parent(first)
    calls = callers(workspace, function) if isinstance(function, FunctionNode) else []
    is_called = len(calls) == 1 and workspace.module_of(calls[0]).statement(calls[0]) is statement
    return statement is first or (is_called and isinstance(statement, ast.Expr | ast.Assign))
