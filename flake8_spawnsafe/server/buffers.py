"""The text of a file that is open in the editor."""

from __future__ import annotations

import difflib
import re

from .. import limits
from ..project.sources import Source


class Buffer:
    def __init__(self, uri: str, path: str, text: str, version: int) -> None:
        self.uri = uri
        self.path = path
        self.text = self.checked_text = text
        """`checked_text` is the last that parsed, so that findings do not flicker while a line is half typed."""
        self.version = version
        self._has_parsed = _parses(text)

    def change(self, text: str, version: int) -> None:
        self.text, self.version = text, version
        parses = _parses(text)
        if parses or not self._has_parsed:
            self.checked_text, self._has_parsed = text, parses

    @property
    def is_half_typed(self) -> bool:
        return self.text != self.checked_text

    def line_now(self, index: int) -> int:
        """Where a line of `checked_text` stands in `text`, both counted from 0."""
        if not self.is_half_typed:
            return index
        blocks = difflib.SequenceMatcher(None, split_lines(self.checked_text), split_lines(self.text)).get_opcodes()
        moves = (min(new + index - old, max(new, end - 1)) for _, old, stop, new, end in blocks if old <= index < stop)
        return next(moves, index)


def split_lines(text: str) -> list[str]:
    """With their ends, and with a last one that has none. Unlike `splitlines`, editors take no form feed for an end."""
    return re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)


def as_analysed(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.removeprefix("\N{BYTE ORDER MARK}"))


def _parses(text: str) -> bool:
    """A text past the limit is not tried: the check has to say that it is."""
    return len(text) > limits.FILE_CHARACTERS or Source("", as_analysed(text)).tree is not None
