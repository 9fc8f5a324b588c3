"""A count of the files checked so far, on a terminal, once a run has proved to be long."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from typing import TextIO, TypeVar

from ..report.text import is_terminal

_Result = TypeVar("_Result")
QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_UPDATES = 0.1
_CLEAR_LINE = "\r\x1b[K"


def with_progress(results: Iterable[_Result], total: int, stream: TextIO) -> Iterator[_Result]:
    """Pass on one result for each file, and leave no trace on the screen afterwards."""
    if not is_terminal(stream):
        yield from results
        return
    due = time.monotonic() + QUIET_SECONDS
    is_shown = False
    try:
        for done, result in enumerate(results, 1):
            if time.monotonic() >= due:
                print(f"{_CLEAR_LINE}Checked {done:,} of {total:,} files", end="", file=stream, flush=True)
                due, is_shown = time.monotonic() + _SECONDS_BETWEEN_UPDATES, True
            yield result
    finally:
        if is_shown:
            print(_CLEAR_LINE, end="", file=stream, flush=True)
