"""Code that asks for fork by name."""

from __future__ import annotations

from collections.abc import Iterator

from ..findings import Finding
from .rule import Rule
from .scene import Scene

FORK_ONLY = Rule(
    code="SPN901",
    name="fork-only",
    flags="Code that forces the fork start method. Reported only when a selector such as `SPN9` names it.",
    why="Windows has no fork, and on macOS a forked child can crash in system libraries. Forcing fork also silences "
    "the other rules for those workers. A fork that a test of the platform chose is not reported.",
    hint="use the default start method, and mend what is reported then",
    errors=("ValueError: cannot find context for 'fork'",),
    silence="The program is for Linux only.",
    autofix="None.",
)
RULES = (FORK_ONLY,)


def visit(scene: Scene) -> Iterator[Finding]:
    for site in scene.facts.forced_forks:
        problem = "the fork start method is forced, and Windows does not have it"
        yield from scene.finding(FORK_ONLY, site, site, problem, FORK_ONLY.hint, (), FORK_ONLY.errors[0])
