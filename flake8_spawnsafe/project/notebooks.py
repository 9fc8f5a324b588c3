"""A Jupyter notebook as one module: its code cells joined, and IPython's syntax replaced line for line."""

from __future__ import annotations

import ast
import bisect
import json
import re
import warnings
from typing import Any, NamedTuple

_CELL_MAGIC = re.compile(r"\s*%%(\w+).*")
_MAGICS_WITH_PYTHON_BODY = {"capture", "debug", "memit", "prun", "python", "python3", "time", "timeit"}
_TARGETS = r"[\w.,()\[\] ]+=\s*"
_TIMED_STATEMENT = re.compile(rf"(\s*)({_TARGETS})?(%(?:time|timeit|prun|memit)(?: +-[nrpsl] *\w+| +-\w+)* +)(?=\S)")
# IPython also takes the commonest magics without their percent sign.
_BARE_MAGICS = "cat|cd|conda|cp|env|load_ext|ls|matplotlib|mkdir|mv|pip|rm|rmdir|run|time|timeit|uv"
_MAGIC = re.compile(rf"(\s*)(?:({_TARGETS})[%!]|[%!?]|[\w.*%]+\?\??\s*$|(?:{_BARE_MAGICS})\s+[^\s=(])")


class Cell(NamedTuple):
    number: int
    """From 1, counting cells of every type."""
    lines: list[str]
    """As the user wrote them."""
    offset: int
    """The lines of the joined text that come before it."""
    error: SyntaxError | None
    """Why the cell is left out of the joined text. Its line is one of that text."""


class Notebook(NamedTuple):
    text: str
    cells: list[Cell]

    def cell_at(self, line: int) -> Cell:
        """The cell that holds a line of `text`."""
        return self.cells[max(bisect.bisect_left(self.cells, line, key=lambda cell: cell.offset) - 1, 0)]


def parse_notebook(content: str | bytes) -> Notebook:
    """Raises ValueError. A notebook in another language has no cells."""
    joined: list[str] = []
    cells = []
    for number, source in _code_cells(json.loads(content)):
        lines = re.split(r"\r\n?|\n", source)
        # IPython accepts a cell that is indented as a whole, and removing the indent would move the columns.
        is_indented = re.match(r"(?:\s*\n)?[ \t]+[^\s#]", source) and not _CELL_MAGIC.match(source)
        opening = "if True:" if is_indented else ""
        try:
            python, error = _as_python([opening, *_without_cell_magics(lines)]), None
        except SyntaxError as raised:
            python, error = [""] * (len(lines) + 1), raised
            error.lineno = len(joined) + min(max(error.lineno or 0, 2), len(python))
        cells.append(Cell(number, lines, len(joined) + 1, error))
        joined += python
    return Notebook("".join(f"{line}\n" for line in joined), cells)


def _code_cells(notebook: Any) -> list[tuple[int, str]]:
    try:
        metadata = notebook.get("metadata", {})
        language = metadata.get("kernelspec", {}).get("language") or metadata.get("language_info", {}).get("name")
        if "python" not in (language or "python").lower():
            return []
        numbered = enumerate(notebook["cells"], 1)
        return [(number, "".join(cell["source"])) for number, cell in numbered if cell["cell_type"] == "code"]
    except (AttributeError, KeyError, TypeError):
        raise ValueError("its layout is not that of notebook format 4") from None


def _without_cell_magics(lines: list[str]) -> list[str]:
    for index, line in enumerate(lines):
        if magic := _CELL_MAGIC.match(line):
            if magic[1] not in _MAGICS_WITH_PYTHON_BODY:
                break
        elif line.strip() and not line.lstrip().startswith("#"):
            return [""] * index + lines[index:]
    return [""] * len(lines)


def _as_python(lines: list[str]) -> list[str]:
    """Only lines that Python rejects are replaced: one that begins with `%` may be in a string or an expression."""
    while True:
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse("\n".join(lines) + "\n")
        except SyntaxError as error:
            if not error.lineno or error.lineno > len(lines) or not _replace_magic(lines, error.lineno - 1):
                raise
        else:
            return lines


def _replace_magic(lines: list[str], index: int) -> bool:
    line = lines[index]
    if timed := _TIMED_STATEMENT.match(line):
        # The timed statement is often the one that starts the workers. Keep it, in its columns.
        filler = ("" if timed[2] else "pass;").ljust(len(timed[3]))
        lines[index] = line[: timed.start(3)] + filler + line[timed.end(3) :]
    elif magic := _MAGIC.match(line):
        lines[index] = magic[1] + (f"{magic[2]}get_ipython().magic()" if magic[2] else "pass")
        while line.endswith("\\") and (index := index + 1) < len(lines):
            line, lines[index] = lines[index], ""
    return bool(timed or magic)
