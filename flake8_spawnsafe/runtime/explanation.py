"""Puts failures into words, with the hints of the linter's rules."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from ..rules import RULES
from .records import Failure


def explain(failures: Iterable[Failure]) -> str:
    # Every worker of a pool meets the same problem. The first to report it knows best where it was started.
    distinct: dict[str, Failure] = {}
    for failure in sorted(failures, key=lambda failure: (-failure.severity, not failure.places)):
        causes = repr([(problem.code, problem.places or problem.text) for problem in failure.problems])
        earlier = distinct.setdefault(causes, failure)
        if failure.places and failure.places[0] not in earlier.places:
            distinct[causes] = earlier._replace(places=earlier.places + failure.places)
    return "".join(f"{_printable(line)}\n" for failure in distinct.values() for line in _lines(failure))


def _lines(failure: Failure) -> Iterator[str]:
    yield ""
    yield f"spawnsafe: {failure.headline}"
    yield from _places("  ", failure.places)
    for problem in failure.problems:
        yield ""
        yield f"  {problem.text}"
        yield from _places("    ", problem.places)
        if rule := RULES.get(problem.code):
            yield f"    {rule.code} {rule.name}; fix: {rule.hint}"
        else:
            yield f"    fix: {problem.hint}"


def _places(indent: str, places: list[str]) -> Iterator[str]:
    for place in places:
        yield indent + place.replace(f" {os.getcwd()}{os.sep}", " ", 1)


def _printable(line: str) -> str:
    """Keys, paths and error messages are the user's, and must not steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
