"""A Jupyter notebook as one module: its code cells joined, and IPython's syntax replaced line for line."""

from __future__ import annotations

import bisect
import itertools
import json
import keyword
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import trees

_CELL_MAGIC = re.compile(r"\s*%%(\w+).*")
_MAGICS_WITH_PYTHON_BODY = {"capture", "debug", "memit", "prun", "python", "python3", "time", "timeit"}
_TARGETS = r"[^=%!#\s][^=#]*(?:=[^#]*?[\])][\w. ]*)?=\s*"
_TIMER = r"%(?:time|timeit|prun|memit)(?: +-[nrpsl] *\w+| +-[DTv] +\S+| +--?[\w-]+)* +"
_TIMED_STATEMENT = re.compile(rf"(\s*)({_TARGETS})?({_TIMER})(?=\S)((?:for|if|while|with)\b)?")
# IPython also takes magics without their percent sign: any in a cell of one line, since extensions add their own.
_BARE_MAGICS = "cat|cd|conda|cp|env|load_ext|ls|matplotlib|mkdir|mv|pip|rm|rmdir|run|time|timeit|uv"
_LONE_MAGIC = re.compile(rf"\s*(?!(?:{'|'.join(keyword.kwlist)}|print)\b)[^\W\d]\w*[ \t]+[^\s=(].*\s*")
_MAGIC = re.compile(rf"(\s*)(?:[%!?/,;]|({_TARGETS})[%!]|.*\?\s*$|(?:{_BARE_MAGICS})\s+[^\s=(])")
_PROMPT = re.compile(r"\s*(?:>>>|In \[\d+\]:|\.{3,}:?)(?: |$)")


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
        try:
            python, error = _as_python(_without_cell_magics(lines)), None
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
        elif _is_code(line):
            return [""] * index + lines[index:]
    return [""] * len(lines)


def _as_python(lines: list[str]) -> list[str]:
    """A line that opens the cell, then one for each of its own. Raises SyntaxError."""
    try:
        return _without_magics(lines)
    except SyntaxError:
        code = list(filter(_is_code, lines))
        if prompt := next(filter(None, map(_PROMPT.match, code)), None):
            return _without_magics([" " * prompt.end() + _after_prompt(line) for line in lines])
        if len(code) == 1 and _LONE_MAGIC.fullmatch(code[0]):
            return [""] * (len(lines) + 1)
        raise


def _is_code(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _after_prompt(line: str) -> str:
    return line[prompt.end() :] if (prompt := _PROMPT.match(line)) else line


def _without_magics(cell: list[str]) -> list[str]:
    """Only lines that Python rejects are replaced: one that begins with `%` may be in a string or an expression."""
    # IPython accepts a cell that is indented as a whole, and removing the indent would move the columns.
    first = next(filter(_is_code, cell), "")
    written = ["if True:" if first[:1].isspace() else "", *cell]
    lines = written.copy()
    attempts: dict[int, Iterator[list[str]]] = {}
    while True:
        try:
            trees.parse("\n".join(lines) + "\n")
        except SyntaxError as error:
            index = min(error.lineno or 1, len(lines)) - 1
            replacement = next(attempts.setdefault(index, _replacements(written[index:])), None)
            if replacement is None:
                raise
            lines[index : index + len(replacement)] = replacement
        else:
            return lines


def _replacements(lines: list[str]) -> Iterator[list[str]]:
    """Python that may stand for a magic on the first line, the most faithful first."""
    line = lines[0]
    if timed := _TIMED_STATEMENT.match(line):
        # The timed statement is often the one that starts the workers. Keep it, in its columns.
        start = "" if timed[2] else timed[4] or "pass;"
        yield [line[: timed.start(3)] + start.ljust(timed.end() - timed.start(3)) + line[timed.end() :]]
    if magic := _MAGIC.match(line):
        continuations = ["" for _ in itertools.takewhile(lambda line: line.endswith("\\"), lines[:-1])]
        if magic[2]:
            yield [f"{magic[1]}{magic[2]}get_ipython().magic()", *continuations]
        yield [f"{magic[1]}pass", *continuations]
