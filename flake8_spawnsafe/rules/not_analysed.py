"""A file that could not be checked to the end must not pass for a clean one."""

from __future__ import annotations

from collections.abc import Iterator

from ..findings import Finding, Location
from ..project.sources import Source
from .rule import Rule
from .scene import Scene, locate

NOT_ANALYSED = Rule(
    code="SPN001",
    name="not-analysed",
    flags="A file that is past a stated limit, or on which the analysis met an internal error; an import of a "
    "project file that cannot be parsed and might have mattered. In `spawnsafe check`, also a file that cannot be read "
    "or parsed.",
    why="The findings made before that point are still reported, but the rest of the file was not checked. "
    "The message names the limit or the error.",
    hint="split the file, or exclude it if it is generated",
    errors=(),
    silence="Exclude generated files. Report an internal error, with the file if you can share it.",
    autofix="None.",
)
RULES = (NOT_ANALYSED,)


def visit(scene: Scene) -> Iterator[Finding]:
    if scene.facts.cut_short:
        yield past_limit(scene.facts.source, scene.root, scene.facts.cut_short)
    for path, stack in scene.facts.unreadable.items():
        if site := scene.facts.imports.get(path) or next(filter(scene.is_here, stack), None):
            problem = f"{scene.relative(path)} cannot be read or parsed, so what this imports from it was not checked"
            cause = Location(path, 1, 1, 1, 1)
            hint = "correct that file, or check with a Python that knows its syntax"
            yield Finding(NOT_ANALYSED.code, locate(site), problem, hint, cause, scene.root)


def past_limit(source: Source, root: str, limit: str) -> Finding:
    return _finding(source, root, f"it is past {limit}", NOT_ANALYSED.hint)


def internal_error(source: Source, root: str, error: Exception) -> Finding:
    return _finding(source, root, f"internal error ({type(error).__name__})", "report it, with the file if you can")


def _finding(source: Source, root: str, reason: str, hint: str) -> Finding:
    start = Location(source.path, 1, 1, 1, 1)
    return Finding(NOT_ANALYSED.code, start, f"the file was not checked to its end: {reason}", hint, start, root)
