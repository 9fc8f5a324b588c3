"""The folders that a file adds to `sys.path`."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator

from ..syntax import FunctionNode, all_statements, dotted, find, statements_in, targets_of
from .sources import Source

_ADDERS = ("sys.path.insert", "sys.path.append", "sys.path.extend", "site.addsitedir", "addsitedir")


def path_edits(source: Source) -> Iterator[str]:
    """The constant part of each; what it is relative to is left open."""
    if ("sys.path" not in source.text and "addsitedir" not in source.text) or source.tree is None:
        return
    statements = list(all_statements(source.tree))
    assigned = {dotted(t): s.value for s in reversed(statements) if isinstance(s, ast.Assign) for t in s.targets}
    helpers = (each.name for each in statements if isinstance(each, FunctionNode) and _adds_a_parameter(each))
    adders = (*_ADDERS, *helpers)
    for added in filter(None, (_added_by(statement, adders) for statement in statements)):
        variables = (assigned[name.id] for name in find(added, ast.Name) if name.id in assigned)
        literals = (literal for node in (*variables, added) for literal in _strings_in(node))
        if named := [part for literal in literals for part in re.split(r"[/\\]|{.*?}", literal) if part.strip(".")]:
            yield os.path.join(*named)


def _adds_a_parameter(function: FunctionNode) -> bool:
    added = filter(None, (_added_by(statement, _ADDERS) for statement in statements_in(function.body)))
    return any(
        name.id == last.arg for node in added for name in find(node, ast.Name) for last in function.args.args[-1:]
    )


def _added_by(statement: ast.stmt, adders: tuple[str, ...]) -> ast.expr | None:
    if isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
        return call.args[-1] if call.args and dotted(call.func).endswith(adders) else None
    if isinstance(statement, ast.Assign | ast.AugAssign):
        lists = (target.value if isinstance(target, ast.Subscript) else target for target in targets_of(statement))
        return statement.value if "sys.path" in map(dotted, lists) else None
    return None


def _strings_in(node: ast.expr) -> list[str]:
    constants = sorted(find(node, ast.Constant), key=lambda constant: (constant.lineno, constant.col_offset))
    return [constant.value for constant in constants if isinstance(constant.value, str)]
