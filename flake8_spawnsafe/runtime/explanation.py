"""Puts failures into words, with the hints of the linter's rules."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from .observer.records import Failure, Problem


def explain(failures: Iterable[Failure], already_told: Iterable[Failure] = ()) -> str:
    told = {_cause(problem) for failure in already_told for problem in failure.problems}
    # Every worker of a pool meets the same problem. The first to report it knows best where it was started.
    groups: dict[frozenset[str], list[Failure]] = {}
    for failure in sorted(failures, key=lambda failure: (-failure.severity, not failure.origin.places)):
        groups.setdefault(frozenset(map(_cause, failure.problems)), []).append(failure)
    # What no rule covers often follows from another failure, so it comes last.
    ordered = sorted(groups.items(), key=lambda item: not any(problem.code for problem in item[1][0].problems))
    lines = (line for causes, group in ordered if not causes <= told for line in _lines(group))
    return "".join(f"{_printable(line)}\n" for line in lines)


def _cause(problem: Problem) -> str:
    """A value that only the parent set is one mistake, however many lines read it."""
    places = [place for place in problem.places if not place.startswith(("read at", "logged at", "called from"))]
    return repr((problem.code, places or problem.text))


def _lines(group: list[Failure]) -> Iterator[str]:
    from ..rules import RULES  # Not at the top: it brings the whole analysis, which a program that works can spare.

    yield ""
    yield f"spawnsafe: {group[0].headline}"
    yield from (f"  in test {test}" for test in sorted({failure.origin.test for failure in group}) if test)
    starts = {places[0]: places for failure in reversed(group) if (places := failure.origin.places)}
    for places in sorted(starts.values()):
        yield from _places("  ", places)
    for problem in group[0].problems:
        yield ""
        yield f"  {problem.text}"
        yield from _places("    ", problem.places)
        if rule := RULES.get(problem.code):
            yield f"    {rule.code} {rule.name}; fix: {problem.hint or rule.hint}"
        else:
            yield f"    fix: {problem.hint}"


def _places(indent: str, places: list[str]) -> Iterator[str]:
    for place in places:
        yield indent + place.replace(f" {os.getcwd()}{os.sep}", " ", 1)


def _printable(line: str) -> str:
    """Keys, paths and error messages are the user's, and must not steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
