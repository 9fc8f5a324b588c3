"""Naming a place in the code in a way that survives moved lines, comments and reformatting."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import NamedTuple

from ..findings import Location
from ..project.sources import Source
from .documents import READ_ERRORS, Document

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_LONGEST_SOURCE = 160


class Landmark(NamedTuple):
    scope: str = ""
    """The classes and functions around it, as in `Captions.__init__`."""
    source: str = ""


class Landmarks:
    def __init__(self, unsaved: Mapping[str, str | bytes]) -> None:
        self._unsaved = unsaved
        self._last: tuple[Document, Source] | None = None

    def at(self, location: Location) -> Landmark:
        """Empty if the file can no longer be read."""
        try:
            if self._last is None or self._last[0].path != location.path:
                document = Document.load(location.path, self._unsaved.get(location.path))
                self._last = document, Source(document.path, document.text)
            document, source = self._last
            return _landmark(source, document.in_text(location))
        except (*READ_ERRORS, IndexError):
            return Landmark()


def _landmark(source: Source, location: Location) -> Landmark:
    start = _position(source, location.line, location.column)
    end = _position(source, location.end_line, location.end_column)
    around = [node for node in ast.walk(source.tree or ast.Pass()) if _holds(node, start, end)]  # Outermost first.
    if not around:
        return Landmark()
    scope = ".".join(node.name for node in around[:-1] if isinstance(node, _Definition))
    return Landmark(scope, _heading(around[-1])[:_LONGEST_SOURCE])


def _position(source: Source, line: int, column: int) -> tuple[int, int]:
    return line, len(source.lines.at(line)[: column - 1].encode(errors="replace"))


def _holds(node: ast.AST, start: tuple[int, int], end: tuple[int, int]) -> bool:
    if not isinstance(node, ast.stmt | ast.expr) or node.end_lineno is None or node.end_col_offset is None:
        return False
    return (node.lineno, node.col_offset) <= start and end <= (node.end_lineno, node.end_col_offset)


def _heading(node: ast.AST) -> str:
    """Without the body of a block, which may change while the finding stays the same."""
    if isinstance(node, _Definition):
        return f"{'class' if isinstance(node, ast.ClassDef) else 'def'} {node.name}"
    # Versions of Python differ in the quotes that they choose for an f-string.
    return ast.unparse(node).partition("\n")[0].replace('"', "'")
