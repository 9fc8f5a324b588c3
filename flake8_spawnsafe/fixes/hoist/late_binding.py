"""A closure reads a variable when it is called, and a partial when it is made. Would that give the same value?"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from itertools import pairwise

from ..plans import Declined
from ..tree.module import ParsedFile
from ..tree.scopes import Variable
from ..tree.syntax import Comprehension, Definition, Import, Loop, end, last_name, sole_target, start

_SIMPLE_BINDERS = ast.Assign | ast.AnnAssign | ast.AugAssign | Import
_WRAP_A_LOOP = {"enumerate", "tqdm", "zip"}


def require_settled(module: ParsedFile, variable: Variable, point: ast.AST, uses: Sequence[ast.expr]) -> None:
    """At `point` the variable must have the value that the function, used at `uses`, would have read later."""
    name, scope_of = variable.name, module.scopes.scope_of
    if isinstance(variable.scope, Comprehension):
        raise Declined(f"it reads the loop variable `{name}` only when it is called")
    if any(scope_of[binding] is not variable.scope for binding in variable.bindings):
        raise Declined(f"it reads `{name}`, which another function assigns")
    anchor = next(node for node in (point, *module.ancestors(point)) if scope_of.get(node) is variable.scope)
    for binding in variable.bindings:
        is_deleted = isinstance(binding, ast.Name) and isinstance(binding.ctx, ast.Del)
        if is_deleted or not (_precedes(module, binding, anchor) or _are_alternatives(module, binding, anchor)):
            raise Declined(f"it reads `{name}`, which is assigned again after the function is made")
        loop = next(
            (one for one in module.ancestors(anchor) if isinstance(one, Loop) and module.contains(one, binding)), None
        )
        if loop and not all(_is_used_up(module, use, loop, binding) for use in uses):
            raise Declined(f"it reads `{name}`, which a loop changes, and may be called in a later round")
    if not _is_bound_at(module, variable, anchor):
        raise Declined(f"it reads `{name}`, which may not be set yet when the function is made")


def _precedes(module: ParsedFile, binding: ast.AST, anchor: ast.AST) -> bool:
    statement = module.statement(binding)
    if isinstance(statement, _SIMPLE_BINDERS) or statement is binding:
        return end(statement) <= start(anchor)
    if isinstance(statement, ast.For | ast.AsyncFor) and module.contains(statement.iter, anchor):
        return False
    return start(binding) < start(anchor)


def _are_alternatives(module: ParsedFile, later: ast.AST, anchor: ast.AST) -> bool:
    for child, parent in pairwise((anchor, *module.ancestors(anchor))):
        if isinstance(parent, ast.If) and child in parent.body:
            if any(module.contains(statement, later) for statement in parent.orelse):
                return True
    return False


def _is_used_up(module: ParsedFile, use: ast.expr, loop: Loop, binding: ast.AST) -> bool:
    """Whether the function goes straight into a process that is started, or a loader that is run through."""
    keyword = module.parent[use]
    if not isinstance(keyword, ast.keyword) or not module.contains(loop, use) or start(use) < start(binding):
        return False
    owner = module.parent[keyword]
    is_consumed = _is_started if keyword.arg == "target" else _is_run_through
    if is_consumed(module, owner):
        return True
    statement = module.parent[owner]
    target = sole_target(statement)
    if not isinstance(target, ast.Name) or not isinstance(statement, ast.stmt):
        return False
    reads = module.variable(target).reads
    if keyword.arg == "target":  # The process has its own copy of everything from its start on.
        block = module.block(statement)
        return any(
            _is_started(module, read) and module.statement(read) in block[block.index(statement) :] for read in reads
        )
    return all(_is_run_through(module, read) and end(statement) < start(read) < end(loop) for read in reads)


def _is_started(module: ParsedFile, node: ast.AST) -> bool:
    return last_name(module.parent[node]) == "start"


def _is_run_through(module: ParsedFile, node: ast.AST) -> bool:
    parent = module.parent[node]
    if isinstance(parent, ast.Call):
        callee = last_name(parent.func)
        return callee in ("len", "list") or (callee in _WRAP_A_LOOP and _is_run_through(module, parent))
    return isinstance(parent, ast.For) and parent.iter is node


def _is_bound_at(module: ParsedFile, variable: Variable, anchor: ast.AST) -> bool:
    if any(isinstance(binding, ast.arg) for binding in variable.bindings):
        return True
    for child, parent in pairwise((anchor, *module.ancestors(anchor))):
        if isinstance(child, ast.stmt):
            block = module.block(child)
            if _surely_binds(module, variable, block[: block.index(child)]):
                return True
            if child in getattr(parent, "body", ()) and variable.is_set_by_header(parent):
                return True
    return False


def _surely_binds(module: ParsedFile, variable: Variable, block: Sequence[ast.stmt]) -> bool:
    """Whether every way to the end of the block sets the variable."""

    def binds(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.If):
            return all(_surely_binds(module, variable, branch) for branch in (statement.body, statement.orelse))
        if isinstance(statement, ast.With | ast.AsyncWith):
            return variable.is_set_by_header(statement) or _surely_binds(module, variable, statement.body)
        if isinstance(statement, ast.Try):
            ways = (statement.body + statement.orelse, *(handler.body for handler in statement.handlers))
            return all(_surely_binds(module, variable, way + statement.finalbody) for way in ways)
        if isinstance(statement, ast.Raise | ast.Return | ast.Continue | ast.Break):
            return True
        if isinstance(statement, Definition):
            return statement in variable.bindings
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            return module.qualified(statement.value.func) in ("builtins.exit", "sys.exit")
        is_declaration = isinstance(statement, ast.AnnAssign) and not statement.value
        is_binder = isinstance(statement, _SIMPLE_BINDERS) and not is_declaration
        unconditional = (one for one in variable.bindings if not isinstance(module.parent[one], ast.NamedExpr))
        return is_binder and statement in map(module.statement, unconditional)

    return any(map(binds, block))
