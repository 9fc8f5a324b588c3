"""Text for a terminal: inert, measured, coloured."""

from __future__ import annotations

import os
import unicodedata
from typing import NamedTuple, TextIO

BOLD, RED, GREEN, BLUE, CYAN = "1", "1;91", "1;92", "1;94", "1;96"
_WIDEST = 120


def printable(text: str) -> str:
    """Source, paths and names are the user's, and must not steer the terminal or begin a new line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def cells(text: str) -> int:
    """The columns that printable text takes on a screen."""
    visible = (char for char in text if unicodedata.category(char) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)


class Screen(NamedTuple):
    has_colour: bool = False
    width: int | None = None
    """None for a file or a pipe, where a message stays on one line so that it can be searched for."""

    @classmethod
    def of(cls, stream: TextIO) -> Screen:
        if not is_terminal(stream):
            return cls()
        columns = os.get_terminal_size(stream.fileno()).columns or 80
        return cls(not os.environ.get("NO_COLOR"), min(max(columns, 40), _WIDEST))

    def paint(self, style: str, text: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.has_colour and style and text else text


def is_terminal(stream: TextIO) -> bool:
    """Whether the stream is a terminal that understands escape sequences, as Windows' old console does not."""
    if os.name == "nt" and not ("WT_SESSION" in os.environ or "TERM_PROGRAM" in os.environ):
        return False
    return stream.isatty() and os.environ.get("TERM") != "dumb"
