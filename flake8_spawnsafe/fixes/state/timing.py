"""Whether a global has its final value by the time that the workers are made."""

from __future__ import annotations

import ast
from itertools import pairwise, takewhile

from ...syntax import FunctionNode
from ..plans import Declined
from ..tree.calls import callers, entry_of, may_repeat
from ..tree.syntax import Definition, last_name
from ..tree.workspace import Workspace


def require_settled(
    workspace: Workspace,
    code: str,
    setters: list[ast.stmt],
    writes: list[ast.AST],
    start: ast.Call,
    *,
    is_attribute: bool = False,
) -> None:
    """The value is read as the call is made, and a fork took it as the workers started."""
    entry = entry_of(workspace, start)
    starts_at_once = bool(entry and entry.starts) and not any(one.arg == "maxtasksperchild" for one in start.keywords)
    later = [one for one in writes if not is_at_import(workspace, one)]
    is_always_there = len(later) < len(writes) and not is_attribute
    is_deleted = any(isinstance(one, ast.Name) and isinstance(one.ctx, ast.Del) for one in writes)
    if is_deleted or not (is_always_there or _precedes(workspace, setters, start)):
        raise Declined(f"`{code}` may not be set yet where the workers are made")
    for write in () if starts_at_once else later:
        is_repeated = may_repeat(workspace, write) and not _is_beside_a_with(workspace, write, start)
        if is_repeated or not _precedes(workspace, _statements_around(workspace, write), start):
            raise Declined(f"{workspace.cite(write)} may be set again before the workers start")


def _is_beside_a_with(workspace: Workspace, write: ast.AST, start: ast.Call) -> bool:
    """The workers have then ended by the time that the write comes round again."""
    module = workspace.module_of(start)
    statement = module.statement(start)
    is_beside = workspace.module_of(write).statement(write) in (*module.block(statement), module.parent[statement])
    return is_beside and isinstance(module.parent[start], ast.withitem)


def _statements_around(workspace: Workspace, write: ast.AST) -> list[ast.stmt]:
    """Within its function. Once any of them is over, so is the write."""
    around = takewhile(lambda one: not isinstance(one, Definition), workspace.module_of(write).ancestors(write))
    return [one for one in (write, *around) if isinstance(one, ast.stmt)]


def is_at_import(workspace: Workspace, node: ast.AST) -> bool:
    module = workspace.module_of(node)
    return module.statement(node) is module.top_statement(node)


def _precedes(workspace: Workspace, firsts: list[ast.stmt], node: ast.AST, asking: tuple[ast.AST, ...] = ()) -> bool:
    """Whether each way to the node runs one of the statements before it, or is in the loop that the first heads."""
    module = workspace.module_of(node)
    for child, parent in pairwise((node, *module.ancestors(node))):
        if isinstance(child, ast.stmt) and not isinstance(child, Definition):
            if _runs(workspace, module.block(child)[: module.block(child).index(child)], firsts):
                return True
        if isinstance(parent, ast.For) and parent is firsts[0] and child in parent.body:
            return True
        if isinstance(parent, FunctionNode):
            calls = [] if parent in asking else callers(workspace, parent)
            return bool(calls) and all(_precedes(workspace, firsts, call, (*asking, parent)) for call in calls)
    return False


def _runs(workspace: Workspace, block: list[ast.stmt], firsts: list[ast.stmt]) -> bool:
    """Whether each way through the block runs one of them, if only as the top level of a function that it calls."""

    def runs(statement: ast.stmt) -> bool:
        match statement:
            case ast.For():
                return False  # It may have no round.
            case _ if statement in firsts:
                return True
            case ast.If():
                return all(_runs(workspace, arm, firsts) for arm in (statement.body, statement.orelse))
            case ast.Try():
                arms = (statement.body + statement.orelse, *(handler.body for handler in statement.handlers))
                return all(_runs(workspace, arm, firsts) for arm in arms)
            case ast.With():  # Any other manager may swallow an error on the way.
                managers = {last_name(getattr(one.context_expr, "func", None)) for one in statement.items}
                return managers == {"open"} and _runs(workspace, statement.body, firsts)
        return isinstance(statement, ast.Expr | ast.Assign) and any(_calls(workspace, statement, one) for one in firsts)

    return any(map(runs, block))


def _calls(workspace: Workspace, statement: ast.stmt, first: ast.stmt) -> bool:
    """It is the one call of the function that is sure to get to the other statement, at its top level."""
    function = workspace.parent(first)
    calls = callers(workspace, function) if isinstance(function, FunctionNode) else []
    may_leave = any(
        isinstance(one, ast.Yield | ast.YieldFrom) or (isinstance(one, ast.Return) and one.lineno < first.lineno)
        for one in (ast.walk(function) if calls else ())
    )
    return len(calls) == 1 and workspace.module_of(calls[0]).statement(calls[0]) is statement and not may_leave
