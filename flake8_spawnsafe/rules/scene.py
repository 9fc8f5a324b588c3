"""What the rules share: the facts, and how a finding is placed in the checked file and cites other places."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterable, Iterator

from ..findings import Finding, Location, Step
from ..flow.facts import Boundary, Facts, Site, Stack
from ..noqa import silences
from ..syntax import FunctionNode
from .rule import Rule

_NEW_WORDS = (3, 14)


class Scene:
    def __init__(self, facts: Facts, root: str, *, reads_noqa: bool) -> None:
        self.facts = facts
        self.root = root
        self._reads_noqa = reads_noqa

    def is_here(self, site: Site) -> bool:
        return site.source is self.facts.source

    def cite(self, words: str, site: Site) -> str:
        """Empty for a site in the checked file. Never `path:line:column`, which editors take for a finding."""
        return "" if self.is_here(site) else f" ({words} {self.place_of(site)})"

    def place_of(self, site: Site) -> str:
        return f"{self.relative(site.source.path)}:{site.node.lineno}"

    def relative(self, path: str) -> str:
        path = re.sub(r".*[/\\](site|dist)-packages[/\\]", "", path)
        return (os.path.relpath(path, self.root) if os.path.isabs(path) else path).replace(os.sep, "/")

    def error(self, older: str, newer: str) -> str:
        """What Python says, where version 3.14 has new words for it."""
        oldest, newest = self.facts.pythons[0], self.facts.pythons[-1]
        if older == newer or newest < _NEW_WORDS:
            return older
        return newer if oldest >= _NEW_WORDS else f"{older} (from Python 3.14: {newer})"

    def standpoint(self, cause: Site, boundary: Boundary, suppliers: Iterable[Site | None] = ()) -> Site | None:
        """Where the checked file reports a cause. None if it takes no part."""
        if self.is_here(cause):
            return cause
        if not self.facts.takes_part(boundary, (cause, *suppliers)):
            return None
        return next(filter(self.is_here, boundary.handed + boundary.started), None)

    def finding(
        self, rule: Rule, site: Site, cause: Site, problem: str, hint: str, route: Iterable[Step], error: str = ""
    ) -> list[Finding]:
        """Empty if a `# noqa` at the cause silences it."""
        is_cited = site.source is not cause.source
        if is_cited and self._reads_noqa and silences(cause.source.lines.at(cause.node.lineno), rule.code):
            return []
        route = list(route)
        steps = tuple({step.location: step for step in reversed([*self._choices_on(route), *route])}.values())[::-1]
        return [Finding(rule.code, locate(site), problem, hint, locate(cause), self.root, steps, error)]

    def _choices_on(self, route: list[Step]) -> Iterator[Step]:
        """The lines of config files that name a class or function through which the route leads."""
        for (source, node), (name, path, line) in self.facts.choices.items():
            lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
            if any(step.location.path == source.path and step.location.line in lines for step in route):
                yield Step(Location(path, line, 1, line, 1), f"the config names {name} here")


def locate(site: Site) -> Location:
    source, node = site
    end_line = node.end_lineno or node.lineno
    column = _characters(source.lines.at(node.lineno), node.col_offset)
    end_column = _characters(source.lines.at(end_line), node.end_col_offset or 0)
    return Location(source.path, node.lineno, column + 1, end_line, end_column + 1)


def step(site: Site, note: str) -> Step:
    return Step(locate(site), note)


def steps_through(stack: Stack, last_note: str) -> list[Step]:
    """From the outermost call to the innermost."""
    return [*(step(site, "called from here") for site in reversed(stack[1:])), step(stack[0], last_note)]


def steps_to(boundary: Boundary) -> list[Step]:
    if boundary.is_task:
        return [step(boundary.handed[0], f"handed to {boundary.workers} here, and pickled even under fork")]
    start, note = boundary.started[0], "workers start here, and it is pickled"
    if isinstance(start.node, FunctionNode | ast.ClassDef):  # An entry, whose callers were not seen.
        note = "its caller gets the loader, and starts the workers"
    elif not boundary.is_seen:
        note = "code that was not followed gets the loader, and is taken to start the workers"
    return [step(boundary.handed[0], f"handed to {boundary.workers} here"), step(start, note)]


def _characters(line: str, utf8_offset: int) -> int:
    return len(line.encode(errors="replace")[:utf8_offset].decode(errors="replace"))
