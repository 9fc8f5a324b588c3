"""A file that could not be checked to the end must not pass for a clean one."""

from __future__ import annotations

from .rule import Rule

NOT_ANALYSED = Rule(
    code="SPN001",
    name="not-analysed",
    flags="A file that is past a stated limit, or on which the analysis met an internal error.",
    why="The findings made before that point are still reported, but the rest of the file was not checked. "
    "The message names the limit or the error.",
    hint="split the file, or exclude it if it is generated",
    errors=(),
    silence="Exclude generated files. Report an internal error, with the file if you can share it.",
    autofix="None.",
)
RULES = (NOT_ANALYSED,)
