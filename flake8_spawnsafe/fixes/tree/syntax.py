"""Small questions about nodes that only the rewrites ask."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from ...syntax import FunctionNode

Definition = FunctionNode | ast.ClassDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Import = ast.Import | ast.ImportFrom
Loop = ast.For | ast.AsyncFor | ast.While

_Node = TypeVar("_Node", bound=ast.AST)
_Item = TypeVar("_Item")


def start(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


def walk(node: ast.AST) -> Iterator[ast.AST]:
    """Without the `Load` and `Store` marks, which all trees share."""
    return (part for part in ast.walk(node) if not isinstance(part, ast.expr_context))


def find(node: ast.AST, kind: type[_Node]) -> Iterator[_Node]:
    return (inner for inner in ast.walk(node) if isinstance(inner, kind))


def evaluated(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run with this one, which leaves out the bodies of functions."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        deferred = node.body if isinstance(node, FunctionNode) else [node.body] if isinstance(node, ast.Lambda) else []
        pending += [
            child
            for child in ast.iter_child_nodes(node)
            if not isinstance(child, ast.expr_context) and child not in deferred
        ]


def last_name(node: ast.AST | None) -> str:
    """`c` for `a.b.c`, and nothing for what is not a name."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def root_name(node: ast.AST) -> ast.Name | None:
    """`a` for `a.b[0].c()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node if isinstance(node, ast.Name) else None


def argument(call: ast.Call, position: int | None, *keywords: str) -> ast.expr | None:
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg in keywords), None)


def positional_parameters(function: FunctionNode | ast.Lambda) -> list[str]:
    return [parameter.arg for parameter in (*function.args.posonlyargs, *function.args.args)]


def defaults(function: FunctionNode | ast.Lambda) -> dict[str, ast.expr]:
    positional = zip(positional_parameters(function)[::-1], function.args.defaults[::-1], strict=False)
    keyword_only = zip(function.args.kwonlyargs, function.args.kw_defaults, strict=True)
    return dict(list(positional)[::-1]) | {parameter.arg: value for parameter, value in keyword_only if value}


def after_docstring(node: Definition | ast.Module) -> list[ast.stmt]:
    return node.body[1:] if ast.get_docstring(node, clean=False) is not None else node.body


def sole_target(statement: ast.AST) -> ast.expr | None:
    """What a plain assignment assigns to."""
    if isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        return statement.targets[0]
    return statement.target if isinstance(statement, ast.AnnAssign) and statement.value else None


def called_method(node: ast.AST | None) -> str:
    """`b` for `a.b()`."""
    return node.func.attr if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) else ""


def is_cached(function: FunctionNode) -> bool:
    names = (last_name(one.func if isinstance(one, ast.Call) else one) for one in function.decorator_list)
    return not {"cache", "lru_cache"}.isdisjoint(names)


def is_literal(node: ast.AST) -> bool:
    """One that nothing can change."""
    parts = ast.Constant | ast.Tuple | ast.UnaryOp | ast.BinOp | ast.operator | ast.unaryop | ast.Load
    return all(isinstance(part, parts) for part in ast.walk(node))


def closure(found: Iterable[_Item], neighbours: Callable[[_Item], Iterable[_Item]]) -> list[_Item]:
    """These, and all that they lead to, in the order of discovery."""
    seen = dict.fromkeys(found)
    pending = list(seen)
    for item in pending:
        for neighbour in neighbours(item):
            if neighbour not in seen:
                seen[neighbour] = None
                pending.append(neighbour)
    return pending
