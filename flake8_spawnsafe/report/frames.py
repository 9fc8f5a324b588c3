"""Source lines with their spans underlined and labelled."""

from __future__ import annotations

import dataclasses
import itertools
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..checking.documents import cell_of
from ..findings import Location
from .places import address
from .report import Report
from .text import BLUE, RED, Screen, cells, printable

_LONGEST_LINE = 140  # When the output is no terminal.
_CONTEXT = 20  # Characters kept before a span when its line is cut.
_CUT = "..."


class Label(NamedTuple):
    location: Location
    text: str
    is_cause: bool


def gutter_width(labels: Sequence[Label]) -> int:
    return max(len(str(label.location.line)) for label in labels)


def frames(labels: Sequence[Label], report: Report) -> Iterator[str]:
    """The labels in their order, with a heading wherever the file or the cell changes."""
    gutter = gutter_width(labels)
    by_file = itertools.groupby(labels, lambda label: (label.location.path, cell_of(label.location)))
    for index, (_, group) in enumerate(by_file):
        in_file = list(group)
        frame = _Frame(report.lines_around(in_file[0].location), gutter, report.screen)
        if index:
            yield frame.row("")
        arrow = report.screen.paint(BLUE, ":::" if index else "-->")
        yield f"{' ' * gutter}{arrow} {printable(address(in_file[0].location))}"
        yield frame.row("")
        for previous, label in itertools.pairwise([in_file[0], *in_file]):
            span = _leading_up_to(previous.location, label.location) if not label.is_cause else label.location
            yield from frame.rows(Label(span, printable(label.text), label.is_cause))


def _leading_up_to(inner: Location, span: Location) -> Location:
    """Of a span around the step before it, only what is new: `self.env =` after `lmdb.open(path)`."""
    ends_later = (span.end_line, span.end_column) >= (inner.end_line, inner.end_column)
    if span.line == inner.line and span.column < inner.column and ends_later:
        return dataclasses.replace(span, end_line=span.line, end_column=inner.column)
    return span


class _Frame:
    """The part of a diagnostic that shows one file."""

    def __init__(self, lines: list[str], gutter: int, screen: Screen) -> None:
        self._lines = lines
        self._gutter = gutter
        self._screen = screen
        self._room = (screen.width or _LONGEST_LINE) - gutter - len(" | ")
        self._last: tuple[int, str] | None = None

    def row(self, text: str, number: int | None = None) -> str:
        return f"{self._screen.paint(BLUE, f'{number or str():>{self._gutter}} |')} {text}".rstrip()

    def rows(self, label: Label) -> Iterator[str]:
        """A span is shown by its first line: that names the call or the definition, and keeps a route short."""
        span = label.location
        if span.line > len(self._lines):  # The file is unreadable, or has changed since it was checked.
            yield from self._underline(label, 0, 0)
            return
        line = self._lines[span.line - 1].rstrip()
        start, end = span.column - 1, span.end_column - 1 if span.end_line == span.line else len(line)
        before, marked, after = self._fit(_shown(line[:start]), _shown(line[start:end]), _shown(line[end:]))
        yield from self._source(span.line, before + marked + after)
        yield from self._underline(label, cells(before), cells(marked.rstrip()) or 1)

    def _source(self, number: int, text: str) -> Iterator[str]:
        if self._last == (number, text):
            return
        if self._last and number == self._last[0] + 2:
            yield self.row("".join(self._fit("", "", _shown(self._lines[number - 2]))), number - 1)
        elif self._last and number - self._last[0] not in (0, 1):
            yield self._screen.paint(BLUE, _CUT)
        self._last = number, text
        yield self.row(text, number)

    def _underline(self, label: Label, indent: int, length: int) -> Iterator[str]:
        style, mark = (RED, "^") if label.is_cause else (BLUE, "-")
        beside = f"{mark * length} {label.text}".strip()
        if indent + cells(beside) <= self._room or not self._screen.width:
            yield self.row(" " * indent + self._screen.paint(style, beside))
            return
        yield self.row(" " * indent + self._screen.paint(style, mark * length))
        indent = max(min(indent, self._room - cells(label.text)), 0)
        for part in textwrap.wrap(label.text, self._room - indent, break_on_hyphens=False):
            yield self.row(" " * indent + self._screen.paint(style, part))

    def _fit(self, before: str, marked: str, after: str) -> tuple[str, str, str]:
        """Cut a line that would wrap, and so part from its underline. The start of the span stays in view."""
        excess = cells(before + marked) + min(cells(after), len(_CUT)) - self._room
        if excess > 0 and len(before) > _CONTEXT + len(_CUT):
            before = _CUT + before[min(excess + len(_CUT), len(before) - _CONTEXT) :]
        room = self._room - cells(before)
        if cells(marked + after) <= room:
            return before, marked, after
        kept = _head(marked + after, room - len(_CUT))
        return before, kept[: len(marked)], kept[len(marked) :] + _CUT


def _shown(source: str) -> str:
    return printable(source.replace("\t", "    "))


def _head(text: str, room: int) -> str:
    widths = itertools.accumulate(map(cells, text))
    return text[: sum(1 for _ in itertools.takewhile(lambda width: width <= room, widths))]
