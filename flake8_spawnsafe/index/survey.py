"""A project together with what has been worked out about it, shared by the checks of one run."""

from __future__ import annotations

from typing import NamedTuple

from ..project.imports import Project
from .gate import Gate
from .side_effects import SideEffects


class Survey(NamedTuple):
    project: Project
    gate: Gate
    side_effects: SideEffects

    @classmethod
    def of(cls, project: Project) -> Survey:
        return cls(project, Gate(project), SideEffects(project))
