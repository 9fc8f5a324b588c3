"""What a check gives back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple


@dataclass(frozen=True, order=True)
class Location:
    """A span of source. Lines and columns count from 1, columns in characters; the end column is exclusive."""

    path: str
    """Absolute, with symbolic links resolved."""
    line: int
    column: int
    end_line: int
    end_column: int


@dataclass(frozen=True)
class Step:
    """One stop on the way from a cause to the workers."""

    location: Location
    note: str


@dataclass(frozen=True)
class Finding:
    """One thing that breaks under spawn, as seen from one checked file."""

    code: str
    location: Location
    """Always in the checked file: the cause, or else the statement that hands the value on."""
    problem: str
    hint: str
    cause: Location
    root: str
    """The project's root folder, to which the paths cited in `problem` are relative."""
    route: tuple[Step, ...] = ()
    """From the cause to the start of the workers."""
    error: str = ""
    """What Python says when it happens; empty when it says nothing."""
    latent: bool = False
    """The value is offered to other files, and no hand-over was seen in this one."""

    @property
    def message(self) -> str:
        """The one line that follows the code."""
        return f"{self.problem}; fix: {self.hint}"


@dataclass(frozen=True, order=True)
class Gap:
    """Something that the analysis could not see, and behind which a bug may hide."""

    location: Location
    kind: Literal["hand-over", "import", "limit", "config"]
    reason: str
    """One line, which cites other places as `path:line`, relative to the project's root."""


class Analysis(NamedTuple):
    """All that checking one file gave."""

    findings: list[Finding]
    gaps: list[Gap]
