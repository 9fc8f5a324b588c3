"""Plain questions about syntax, shared by the analysis and the rewrites."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from typing import TypeGuard

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


def statements_in(block: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of one scope, nested blocks included."""
    pending = list(block)[::-1]
    while pending:
        statement = pending.pop()
        yield statement
        if not isinstance(statement, SCOPES):
            for field in ("finalbody", "orelse"):
                pending += getattr(statement, field, [])[::-1]
            for clause in getattr(statement, "handlers", None) or getattr(statement, "cases", ()):
                pending += clause.body[::-1]
            pending += getattr(statement, "body", [])[::-1]


def targets_of(statement: ast.stmt) -> Iterator[ast.expr]:
    """What the statement itself assigns to or deletes, tuples taken apart."""
    pending: list[ast.expr | None] = [*getattr(statement, "targets", ()), getattr(statement, "target", None)]
    if isinstance(statement, ast.With | ast.AsyncWith):
        pending += [item.optional_vars for item in statement.items]
    for target in pending:
        if isinstance(target, ast.Tuple | ast.List):
            pending += target.elts
        elif isinstance(target, ast.Starred):
            pending.append(target.value)
        elif target is not None:
            yield target


def targets_in(block: Iterable[ast.stmt]) -> Iterator[ast.expr]:
    return (target for statement in statements_in(block) for target in targets_of(statement))


def dotted(node: ast.expr) -> str:
    """`a.b.c`, or empty for any other expression."""
    if isinstance(node, ast.Attribute):
        return (owner := dotted(node.value)) and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def head(node: ast.expr) -> str:
    """The `a` of `a.b[c](d)`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def mangle(name: str, class_name: str) -> str:
    if class_name and name.startswith("__") and not name.endswith("__"):
        return f"_{class_name.lstrip('_')}{name}"
    return name


def unmangle(name: str) -> str:
    return re.sub(r"^_[A-Z]\w*?(?=__)", "", name)


def tests_module_name(test: ast.expr) -> bool:
    return any(isinstance(node, ast.Name) and node.id == "__name__" for node in ast.walk(test))


def is_main_guard(statement: ast.AST) -> TypeGuard[ast.If]:
    """Whether it is `if __name__ == "__main__":`, written either way round."""
    match statement:
        case ast.If(test=ast.Compare(left=left, ops=[ast.Eq()], comparators=[right])):
            return {ast.unparse(left), ast.unparse(right)} == {"__name__", "'__main__'"}
    return False
