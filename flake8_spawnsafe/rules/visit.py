"""From facts to findings."""

from __future__ import annotations

from ..findings import Finding, Location
from ..flow.facts import Facts
from . import FAMILIES
from .scene import Scene


def findings_from(facts: Facts, root: str) -> list[Finding]:
    """One for each code and cause: proven before latent, then at the earliest statement."""
    scene = Scene(facts, root)
    found = (finding for family in FAMILIES for finding in family.visit(scene))
    chosen: dict[tuple[str, Location], Finding] = {}
    for finding in sorted(found, key=lambda finding: (finding.latent, finding.location)):
        chosen.setdefault((finding.code, finding.cause), finding)
    return sorted(chosen.values(), key=lambda finding: (finding.location, finding.code, finding.cause))
