"""What a format is given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..checking.documents import READ_ERRORS, Document
from ..findings import Finding, Gap, Location
from .text import Screen


@dataclass(frozen=True)
class Report:
    findings: Sequence[Finding]
    files_checked: int
    root: str
    """The root of the project that holds the checked paths."""
    fixes: Mapping[Finding, str] = field(default_factory=dict)
    """`safe` or `unsafe`, for the findings that `spawnsafe fix` repairs."""
    unsaved: Mapping[str, bytes] = field(default_factory=dict)
    """What was checked in place of a file, by its path."""
    screen: Screen = field(default_factory=Screen)
    gaps: Sequence[Gap] = ()
    verbose: bool = False
    """Whether the gaps are listed, and not only counted."""
    in_baseline: int = 0
    """The number of findings that a baseline hides."""
    outdated_entries: int = 0
    _documents: dict[str, Document] = field(default_factory=dict, init=False)

    def problems(self) -> list[list[Finding]]:
        """The findings of each code and cause, with that in the cause's own file first."""
        by_cause: dict[tuple[str, Location], list[Finding]] = {}
        for finding in self.findings:
            by_cause.setdefault((finding.code, finding.cause), []).append(finding)
        return [sorted(found, key=lambda one: one.location.path != one.cause.path) for found in by_cause.values()]

    def lines_around(self, location: Location) -> list[str]:
        """The source lines that the location's numbers refer to; none if the file cannot be read."""
        path = location.path
        if path not in self._documents:
            try:
                self._documents[path] = Document.load(path, self.unsaved.get(path))
            except READ_ERRORS:
                return []
        return self._documents[path].lines_around(location)
