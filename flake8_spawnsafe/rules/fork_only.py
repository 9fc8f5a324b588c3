"""Code that asks for fork by name."""

from __future__ import annotations

from .rule import Rule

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
