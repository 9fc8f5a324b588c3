"""A module or a notebook: the text that is analysed, and the way back from it to what users see."""

from __future__ import annotations

import dataclasses
import os
import re
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path

from ..findings import Finding, Gap, Location, Step
from ..project.notebooks import Notebook, parse_notebook
from ..project.roots import project_root

READ_ERRORS = (OSError, SyntaxError, ValueError, LookupError, RecursionError)


@dataclass(frozen=True)
class CellLocation(Location):
    """A span in a notebook. Its lines count from the top of the cell."""

    cell: int
    """From 1, counting cells of every type."""

    # The inherited order would overlook the cell, and refuse to compare with a location in a module.
    def __lt__(self, other: Location) -> bool:
        return _position(self) < _position(other)

    def __gt__(self, other: Location) -> bool:
        return _position(self) > _position(other)

    def __le__(self, other: Location) -> bool:
        return not self > other

    def __ge__(self, other: Location) -> bool:
        return not self < other


def _position(place: Location) -> tuple[str, int, int, int, int, int]:
    return place.path, cell_of(place) or 0, place.line, place.column, place.end_line, place.end_column


def cell_of(location: Location) -> int | None:
    return location.cell if isinstance(location, CellLocation) else None


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


@dataclass(frozen=True)
class Document:
    path: str
    text: str
    """Python, with `\\n` for line ends."""
    notebook: Notebook | None = None

    @classmethod
    def load(cls, path: str, content: str | bytes | None = None) -> Document:
        """The file at a real path, or `content` in its place. Raises one of READ_ERRORS."""
        if content is None:
            content = Path(path).read_bytes()
        if isinstance(content, str):
            content = re.sub(r"\r\n?", "\n", content.removeprefix("\N{BYTE ORDER MARK}"))
        if is_notebook(path) and content.strip():
            notebook = parse_notebook(content)
            return cls(path, notebook.text, notebook)
        return cls(path, content if isinstance(content, str) else decode_source(content))

    def lines_around(self, location: Location) -> list[str]:
        """The lines that the location's numbers refer to: those of its cell, or of the whole module."""
        if self.notebook is None:
            return self._lines
        return next((cell.lines for cell in self.notebook.cells if cell.number == cell_of(location)), [])

    def addressed(self, finding: Finding) -> Finding:
        """The finding with cells and their lines in place of the lines of a notebook's joined text."""
        if self.notebook is None:
            return finding
        root = finding.root
        return dataclasses.replace(
            finding,
            location=self._in_cell(finding.location),
            cause=self._in_cell(finding.cause),
            problem=self._citing_cells(finding.problem, root),
            hint=self._citing_cells(finding.hint, root),
            route=tuple(Step(self._in_cell(s.location), self._citing_cells(s.note, root)) for s in finding.route),
        )

    def addressed_gap(self, gap: Gap) -> Gap:
        if self.notebook is None:
            return gap
        root = project_root(os.path.dirname(self.path))
        return dataclasses.replace(
            gap, location=self._in_cell(gap.location), reason=self._citing_cells(gap.reason, root)
        )

    def in_text(self, location: Location) -> Location:
        """The way back from a place in a cell to its lines in `text`."""
        cells = self.notebook.cells if self.notebook else []
        offset = next((cell.offset for cell in cells if cell.number == cell_of(location)), 0)
        return Location(
            self.path, location.line + offset, location.column, location.end_line + offset, location.end_column
        )

    def _in_cell(self, location: Location) -> Location:
        if not (self.notebook and self.notebook.cells) or location.path != self.path:
            return location
        cell = self.notebook.cell_at(location.line)
        line, end_line = max(location.line - cell.offset, 1), max(location.end_line - cell.offset, 1)
        return CellLocation(self.path, line, location.column, end_line, location.end_column, cell.number)

    def _citing_cells(self, text: str, root: str) -> str:
        def citation(match: re.Match[str]) -> str:
            place = self._in_cell(Location(self.path, int(match[1]), 1, int(match[1]), 1))
            return f"cell {cell_of(place)}, line {place.line}"

        name = Path(os.path.relpath(self.path, root)).as_posix()
        return re.sub(rf"(?<![\w/]){re.escape(name)}:(\d+)", citation, text)

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")
