"""The syntax trees of the files that a process has run."""

from __future__ import annotations

import ast
import functools
import warnings
from collections.abc import Iterable, Iterator
from io import FileIO
from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


@functools.cache
def content_of(file: str) -> bytes:
    try:
        with FileIO(file) as source:
            return source.readall()
    except OSError:
        return b""


@functools.cache
def nodes_of(file: str) -> list[Any]:
    """Every node, each with its `parent`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The import has given them already.
            nodes: list[Any] = list(ast.walk(ast.parse(content_of(file))))
    except (SyntaxError, ValueError):  # An extension module.
        return []
    nodes[0].parent = None
    for node in nodes:
        for child in ast.iter_child_nodes(node):
            child.parent = node  # type: ignore[attr-defined]
    return nodes


def on_line(file: str, line: int) -> list[Any]:
    """The nodes that start on it, outermost first."""
    return _by_line(file).get(line, [])


@functools.cache
def _by_line(file: str) -> dict[int, list[Any]]:
    lines: dict[int, list[Any]] = {}
    for node in nodes_of(file):
        lines.setdefault(getattr(node, "lineno", 0), []).append(node)
    return lines


def enclosing(node: Any, kinds: type | tuple[type, ...]) -> Any:
    """The nearest node of these kinds around it, or None."""
    node = node.parent
    while node and not isinstance(node, kinds):
        node = node.parent
    return node


def line_of(node: Any) -> int:
    """Python 3.9 gives none to a name in an import."""
    return int((node if hasattr(node, "lineno") else node.parent).lineno)


def last_name(node: object) -> str:
    """`load` for both `load` and `torch.load`."""
    return getattr(node, "id", "") or getattr(node, "attr", "")


@functools.cache
def bindings(file: str) -> list[tuple[str, int]]:
    """Each qualified name that the file gives something other than None, with the line."""
    nodes = nodes_of(file)
    return list(_bindings(nodes[:1], "", "", []))


def _bindings(nodes: Iterable[Any], scope: str, owner: str, shared: list[str]) -> Iterator[tuple[str, int]]:
    for node in nodes:
        if name := bound_name(node):
            yield ("" if name in shared else scope) + name, line_of(node)
        if isinstance(node, ast.ClassDef):
            yield from _bindings(node.body, f"{scope}{name}.", f"{scope}{name}.", [])
        elif isinstance(node, FUNCTIONS):
            yield from _bindings(node.body, f"{scope}{name}.<locals>.", owner, [])
        elif isinstance(node, ast.Global):
            shared += node.names
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and isinstance(node.value, ast.Name):
            yield (owner if node.value.id in ("self", "cls") else f"{node.value.id}.") + node.attr, node.lineno
        elif not _is_placeholder(node):
            yield from _bindings(ast.iter_child_nodes(node), scope, owner, shared)


def bound_name(node: ast.AST) -> str:
    if isinstance(node, (ast.ClassDef, *FUNCTIONS)):
        return node.name
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    return node.id if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load) else ""


def _is_placeholder(node: ast.AST) -> bool:
    if not isinstance(node, (ast.Assign, ast.AnnAssign)):
        return False
    return node.value is None or (isinstance(node.value, ast.Constant) and node.value.value is None)
