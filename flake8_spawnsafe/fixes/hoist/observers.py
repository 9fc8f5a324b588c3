"""Who could tell that a function has been replaced by one that gives the same results?"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

from ...catalog import calls_in
from ...catalog.rewrites import is_known
from ...catalog.schema import Entry
from ..tree.calls import call_given, call_of, entry_of, hands_over
from ..tree.uses import is_tested, uses
from ..tree.workspace import Workspace


def observers(workspace: Workspace, function: Iterable[ast.expr]) -> list[ast.AST]:
    """The code that gets the value of these expressions, and is not known to do no more than call it."""
    nodes = (use.node for use in uses(workspace, function))
    return [call_given(workspace, node) or workspace.parent(node) for node in nodes if not _is_blind(workspace, node)]


def _is_blind(workspace: Workspace, node: ast.expr) -> bool:
    if call := call_given(workspace, node):
        entry = entry_of(workspace, call)
        only_keeps = bool(entry and _only_keeps(entry)) or is_known(workspace.library_name(call.func), "calling")
        return only_keeps or hands_over(workspace, call) or getattr(workspace.parent(node), "arg", "") == "key"
    return bool(call_of(workspace, node)) or is_tested(workspace, node)


def _only_keeps(entry: Entry) -> bool:
    """What an opaque object does with a function is known only if the catalogue has it call that."""
    if entry.role != "opaque":
        return bool(entry.role)
    called = (name.removeprefix("builtins.") for part in (entry, *entry.methods.values()) for name in calls_in(part))
    return not set(re.findall(r"\w+", entry.parameters)).isdisjoint(called)


def tells_apart(observer: ast.AST) -> bool:
    """Whether it compares functions, uses one as a key, or stores something on one."""
    if isinstance(observer, ast.Attribute):
        return not isinstance(observer.ctx, ast.Load)
    if isinstance(observer, ast.Call):
        return ast.unparse(observer.func).rpartition(".")[2] in (
            "add",
            "count",
            "id",
            "index",
            "isinstance",
            "issubclass",
            "remove",
            "set",
            "setattr",
        )
    return isinstance(observer, ast.Compare | ast.Set | ast.Dict | ast.Subscript)
