"""From facts to findings."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ..findings import Analysis, Finding, Location
from ..flow.facts import Facts, Site
from ..project.imports import Project
from . import FAMILIES
from .gaps import gaps_in
from .not_analysed import NOT_ANALYSED
from .scene import Scene, step


def analysis_from(facts: Facts, project: Project) -> Analysis:
    new_scene = partial(Scene, root=project.root, reads_noqa=not project.settings.disable_noqa)
    scene = new_scene(facts)
    findings = _findings(scene)
    other = facts.under_forkserver
    # A program that sets the method, or uses a context, gets that answer in its workers, and not the platform's.
    if other and facts.test_for_spawn and not other.chooses_a_start_method:
        for key, finding in _findings(new_scene(other)).items():
            if not finding.latent and finding.code != NOT_ANALYSED.code:
                findings.setdefault(key, _left_out_by(facts.test_for_spawn, finding, scene))
    ordered = sorted(findings.values(), key=lambda finding: (finding.location, finding.code, finding.cause))
    return Analysis(ordered, gaps_in(scene))


def _findings(scene: Scene) -> dict[tuple[str, Location], Finding]:
    """One for each code and cause: proven before latent, then at the earliest statement."""
    found = (finding for family in FAMILIES for finding in family.visit(scene))
    chosen: dict[tuple[str, Location], Finding] = {}
    for finding in sorted(found, key=lambda finding: (finding.latent, finding.location)):
        chosen.setdefault((finding.code, finding.cause), finding)
    return chosen


def _left_out_by(test: Site, finding: Finding, scene: Scene) -> Finding:
    """The program takes care of spawn, so the real fix is to do the same for forkserver."""
    return replace(
        finding,
        problem=f"{finding.problem} on Linux from Python 3.14",
        hint=f'the test at {scene.place_of(test)} asks for "spawn" alone; treat "forkserver" the same',
        route=(step(test, "forkserver takes the way of fork here"), *finding.route),
    )
