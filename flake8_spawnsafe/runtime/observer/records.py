"""What the user's processes tell the supervisor, as files in a folder that is made for the run."""

from __future__ import annotations

import enum
import itertools
from io import FileIO
from os import getpid, replace, sep  # Bound now, because the program's tests may patch them.
from typing import NamedTuple

SUFFIX = ".record"
_numbers = itertools.count()


class Severity(enum.IntEnum):
    HANDLED = 0
    """The program may have caught the error on purpose: explain it only if the program fails."""
    VISIBLE = 1
    """Explain it, but leave the exit status to the program."""
    SILENT = 2
    """Nothing was raised, but the worker did not do what a forked one does: explain it, and exit with 1."""
    FATAL = 3
    """It ended a worker or a thread, or lost a message: explain it, and exit with 1."""


class Problem(NamedTuple):
    code: str
    """Empty if no rule covers it."""
    text: str
    places: list[str]
    """Each a few words and a `path:line`."""
    hint: str = ""
    """Empty if the rule's own will do."""


class Origin(NamedTuple):
    """Where a process comes from."""

    places: list[str]
    test: str
    parent: int
    is_replacement: bool = False
    """Whether a pool started it in the place of a worker that ended."""


class Failure(NamedTuple):
    headline: str
    problems: list[Problem]
    origin: Origin
    severity: Severity
    key: str = ""
    """By which it can be withdrawn."""


class Withdrawal(NamedTuple):
    key: str


class Answer(NamedTuple):
    """What a process is doing, when the supervisor asks."""

    pid: int
    waits_in: str
    """The module in which it waits with no time limit, if it does."""
    workers: list[int]


def write(folder: str, record: Failure | Withdrawal | Answer) -> None:
    """A file for each record, since Windows has no atomic append."""
    import json  # Not at the top: a program that works should not get it.

    path = f"{folder}{sep}{getpid()}-{next(_numbers):09}"
    with FileIO(path, "w") as file:
        file.write(json.JSONEncoder().encode([type(record).__name__, *record]).encode())
    replace(path, path + SUFFIX)


def parse(content: bytes) -> Failure | Withdrawal | Answer:
    import json

    kind, *fields = json.loads(content)
    if kind != Failure.__name__:
        return Answer(*fields) if kind == Answer.__name__ else Withdrawal(*fields)
    headline, problems, origin, severity, key = fields
    return Failure(headline, [Problem(*problem) for problem in problems], Origin(*origin), Severity(severity), key)
