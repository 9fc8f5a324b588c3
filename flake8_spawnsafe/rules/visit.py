"""From facts to findings."""

from __future__ import annotations

from ..findings import Analysis, Finding, Location
from ..flow.facts import Facts
from ..project.imports import Project
from . import FAMILIES
from .gaps import gaps_in
from .scene import Scene


def analysis_from(facts: Facts, project: Project) -> Analysis:
    scene = Scene(facts, project.root, reads_noqa=not project.settings.disable_noqa)
    return Analysis(_findings(scene), gaps_in(scene))


def _findings(scene: Scene) -> list[Finding]:
    """One for each code and cause: proven before latent, then at the earliest statement."""
    found = (finding for family in FAMILIES for finding in family.visit(scene))
    chosen: dict[tuple[str, Location], Finding] = {}
    for finding in sorted(found, key=lambda finding: (finding.latent, finding.location)):
        chosen.setdefault((finding.code, finding.cause), finding)
    return sorted(chosen.values(), key=lambda finding: (finding.location, finding.code, finding.cause))
