"""What the user's processes tell the supervisor, as lines of JSON appended to one file."""

from __future__ import annotations

import enum
import os
from typing import NamedTuple


class Severity(enum.IntEnum):
    HANDLED = 0
    """The program may have caught the error on purpose: explain it only if the program fails."""
    VISIBLE = 1
    """Explain it, but leave the exit status to the program."""
    FATAL = 2
    """The program cannot catch it, and may wait for ever: explain it, stop the program and exit with 1."""


class Problem(NamedTuple):
    code: str
    text: str
    places: list[str]
    """Each a few words and a `path:line`."""
    hint: str = ""
    """Only for a problem that no rule covers, whose code is empty."""


class Failure(NamedTuple):
    headline: str
    problems: list[Problem]
    places: list[str]
    """Where the values were handed over, or the worker was started."""
    severity: Severity = Severity.HANDLED


def append(log: str, failure: Failure) -> None:
    import json  # Not at the top: a program that works should not get it.

    # One write, so that lines from several processes do not mix.
    with open(os.open(log, os.O_WRONLY | os.O_APPEND), "wb", buffering=0) as file:
        file.write(json.dumps(failure).encode() + b"\n")


def parse(line: bytes) -> Failure:
    import json

    headline, problems, places, severity = json.loads(line)
    return Failure(headline, [Problem(*problem) for problem in problems], places, Severity(severity))
