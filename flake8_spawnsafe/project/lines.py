"""Taking lines out of a text. A list of them all would take several times its memory."""

from __future__ import annotations

from array import array
from itertools import accumulate


class Lines:
    def __init__(self, text: str) -> None:
        self._text = text
        # Not splitlines(): a form feed does not end a line of Python.
        self._starts = array("L", accumulate((len(line) + 1 for line in text.split("\n")), initial=0))

    def span(self, first: int, last: int | None) -> str:
        """By their numbers, without the last line break."""
        starts, count = self._starts, len(self._starts) - 1
        return self._text[starts[min(first - 1, count)] : starts[min(last or count, count)] - 1]

    def at(self, number: int) -> str:
        return self.span(number, number)
