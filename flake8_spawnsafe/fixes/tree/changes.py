"""Where a value may be changed in place."""

from __future__ import annotations

import ast
from collections.abc import Container, Iterable

from ...catalog.rewrites import is_known, is_known_method
from .calls import call_given, call_of, callees, hands_over
from .effects import sole_value
from .syntax import called_method, last_name
from .uses import is_updated, uses
from .workspace import Workspace


def changes(
    workspace: Workspace, starts: Iterable[ast.expr], within: Container[ast.AST] | None = None, only_sure: bool = False
) -> list[ast.expr]:
    """All uses of these values but those that are known to read. Of their items and attributes, the sure changes."""
    found = uses(workspace, starts, with_parts=True, within=within)
    return [use.node for use in found if not use.keys and _may_change(workspace, use.node, only_sure or use.is_part)]


def is_changed_here(workspace: Workspace, read: ast.expr) -> bool:
    """Whether this very expression surely changes the value, or an item or attribute of it."""
    parent = workspace.parent(read)
    is_taken_apart = isinstance(parent, ast.Attribute | ast.Subscript) and parent.value is read
    if _may_change(workspace, read, only_sure=True):
        return True
    return isinstance(parent, ast.expr) and is_taken_apart and is_changed_here(workspace, parent)


def may_add_a_default(workspace: Workspace, read: ast.expr) -> bool:
    """To look a key up in a `defaultdict` adds it."""
    maker = getattr(sole_value(workspace, read), "func", None)
    is_subscripted = isinstance(parent := workspace.parent(read), ast.Subscript) and parent.value is read
    return is_subscripted and maker is not None and workspace.library_name(maker) == "collections.defaultdict"


def _may_change(workspace: Workspace, node: ast.expr, only_sure: bool) -> bool:
    parent = workspace.parent(node)
    if is_updated(workspace, node):
        return True
    if isinstance(parent, ast.Attribute | ast.Subscript) and parent.value is node:
        if not (call := call_of(workspace, parent)):
            return not isinstance(parent.ctx, ast.Load)
        method = called_method(call)
        if is_known_method(method, "changing") or any(one.arg in ("inplace", "out") for one in call.keywords):
            return True
        is_followed = is_known_method(method, "pure", "reading", "showing") or bool(callees(workspace, call))
        return not is_followed and (not only_sure or isinstance(workspace.parent(call), ast.Expr))
    if call := call_given(workspace, node):
        name = workspace.library_name(call.func)
        gives_a_result = not isinstance(workspace.parent(call), ast.Expr | ast.Lambda) and not name.startswith(
            "builtins."
        )
        is_read = is_known(name, "pure", "reading", "showing") or (gives_a_result and is_known(name, "passing"))
        is_read = is_read or hands_over(workspace, call) or is_known_method(called_method(call), "pure", "showing")
        is_sure = is_known_method(last_name(call.func), "changing_their_argument") and call.args[:1] == [node]
        return is_sure or getattr(parent, "arg", None) == "out" or not (is_read or only_sure)
    return not only_sure and bool(call_of(workspace, node) or isinstance(parent, ast.withitem | ast.Yield | ast.Lambda))
