"""What the analysis could not see, placed in the checked file."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from ..findings import Gap, Location
from ..flow.facts import Site, Stack
from .crossings import path_of
from .scene import Scene, locate


def gaps_in(scene: Scene) -> list[Gap]:
    return sorted({*_hand_overs(scene), *_limits(scene), *_configs(scene), *_unparsed_imports(scene)})


def _hand_overs(scene: Scene) -> Iterator[Gap]:
    for boundary, root, path, reason in scene.facts.unjudged:
        if site := _innermost_here(scene, boundary.handed + boundary.started):
            workers = boundary.workers + scene.cite("at", boundary.handed[0])
            yield Gap(locate(site), "hand-over", f"{path_of(root, path)} goes to {workers} unchecked, because {reason}")


def _limits(scene: Scene) -> Iterator[Gap]:
    """One for each limit and line: once a limit is hit, it is hit again and again."""
    said = set()
    for (limit, inner), stack in scene.facts.limits.items():
        place = _place(scene, stack)
        if (limit, place.line) not in said:
            said.add((limit, place.line))
            yield Gap(place, "limit", f"the analysis{scene.cite('at', inner)} hit {limit}")


def _configs(scene: Scene) -> Iterator[Gap]:
    for path, (reason, stack) in scene.facts.unread_configs.items():
        yield Gap(_place(scene, stack), "config", f"{scene.relative(path)} {reason}")


def _unparsed_imports(scene: Scene) -> Iterator[Gap]:
    for path, stack in scene.facts.unparsed.items():
        if path not in scene.facts.unreadable:  # Those have a finding.
            reason = f"{scene.relative(path)} cannot be read, or parsed by Python 3.{sys.version_info.minor}"
            yield Gap(_place(scene, stack), "import", reason)


def _place(scene: Scene, stack: Stack) -> Location:
    site = _innermost_here(scene, stack)
    return locate(site) if site else Location(scene.facts.source.path, 1, 1, 1, 1)


def _innermost_here(scene: Scene, stack: Stack) -> Site | None:
    return next(filter(scene.is_here, stack), None)
