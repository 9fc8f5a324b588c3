"""Wording shared by the rules about values that are sent: which value, how it travels, and to whom."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ..findings import Finding, Step
from ..flow.facts import Boundary, Failure, Kind, Link, Site
from .rule import Rule
from .scene import Scene, step, steps_to

_LONGEST_PATH = 64


class Wording(NamedTuple):
    rule: Rule
    subject: str
    hint: str
    made: str = "defined at"
    problem: str = "cannot be pickled for"
    """What stands between the value and the workers."""
    error: str = ""


Wordings = Mapping[Kind, Callable[[Scene, Failure], Wording]]
"""By the kind of failure."""


def visit(scene: Scene, wordings: Wordings) -> Iterator[Finding]:
    facts = scene.facts
    for boundary, failure in facts.crossings + (facts.channelled if facts.boundaries else []):
        if failure.kind in wordings and (site := scene.standpoint(failure.cause, boundary, failure.sites)):
            wording = wordings[failure.kind](scene, failure)
            problem = _problem(scene, wording, failure, _workers(scene, boundary, site), by_class=False)
            route = _route_to(boundary, wording, failure)
            route += [step(failure.used, "the worker uses it here")] if failure.used else []
            hint = _hint(wording, failure)
            yield from scene.finding(wording.rule, site, failure.cause, problem, hint, route, wording.error)
    for failure in facts.latent:
        cause = failure.cause
        if (
            failure.kind in wordings
            and cause not in facts.used_without_workers
            and (site := facts.latent_standpoint(failure))
        ):
            wording = wordings[failure.kind](scene, failure)
            problem = _problem(scene, wording, failure, "worker processes", by_class=True)
            route = [*_route(wording, failure)]
            for finding in scene.finding(wording.rule, site, cause, problem, wording.hint, route, wording.error):
                yield replace(finding, latent=True)


def path_of(root: str, links: tuple[Link, ...], by_class: bool = False) -> str:
    """From the first holder that users know by a name, such as `trainer.logger._lock`."""
    start = next((index for index, link in enumerate(links) if link.holder or link.variable), None)
    if start is None:
        accessors = "".join(link.accessor for link in links)
        path = accessors.lstrip("._") if root == "self" else root + accessors
    else:
        first = links[start]
        name = (first.holder or first.variable) if by_class else (first.variable or first.holder)
        path = name + "".join(link.accessor for link in links[start:])
    if ".<state>" in path:  # What a pickling hook gives has no names that users know.
        path = f"the pickled state of {path.partition('.<state>')[0]}"
    return _shortened(path) if len(path) > _LONGEST_PATH else path


def _shortened(path: str) -> str:
    """Whole names are left out of the middle."""
    names = re.split(r"\.(?=\w)(?![^\[]*\])", path)  # Not at a dot inside a key.
    if len(names) < 3:
        return path
    ends = (".".join(names[start:]) for start in range(2, len(names)))
    return f"{names[0]}...{next((end for end in ends if len(end) < _LONGEST_PATH // 2), names[-1])}"


def _workers(scene: Scene, boundary: Boundary, standpoint: Site) -> str:
    """A finding on one hand-over would seem to speak of that one, so it names the other."""
    handed = boundary.handed[0]
    is_on_another = handed != standpoint and any(other.handed[0] == standpoint for other in scene.facts.boundaries)
    return boundary.workers + (f" (at {scene.place_of(handed)})" if is_on_another else scene.cite("at", handed))


def _problem(scene: Scene, wording: Wording, failure: Failure, workers: str, by_class: bool) -> str:
    path = path_of(failure.root, failure.path, by_class)
    holder = f" in {path}" if path and path not in (failure.what, failure.what.rpartition(".")[0]) else ""
    if holder and path.isidentifier() and not any(link.holder or link.variable for link in failure.path):
        holder = f" given as {path}"
    if holder and failure.carrier and failure.carrier.depth == len(failure.path):
        holder = f", whose method `{failure.carrier.name}` is{holder},"
    versions = f" on Python {failure.versions}" if failure.versions else ""
    return f"{wording.subject}{holder}{scene.cite(wording.made, failure.cause)} {wording.problem} {workers}{versions}"


def _hint(wording: Wording, failure: Failure) -> str:
    carrier = failure.carrier
    if carrier and not carrier.uses_its_object:
        return f"make `{carrier.name}` a static method; as a bound one it takes its whole object along"
    if carrier and failure.kind in ("handle", "lmdb"):  # The worker often has no use for it.
        return f"{wording.hint}; or send a function, not the bound method `{carrier.name}`"
    return wording.hint


def _route_to(boundary: Boundary, wording: Wording, failure: Failure) -> list[Step]:
    made, *kept = _route(wording, failure)
    handed, *started = steps_to(boundary)
    if failure.carrier:
        along = f"the bound method `{failure.carrier.name}` takes its object along"
        handed = replace(handed, note=f"{handed.note}; {along}")
    if failure.cause != boundary.handed[0] or not any(link.stored for link in failure.path):
        return [made, *kept, handed, *started]
    again = step(failure.cause, f"{made.note}, and is handed to {boundary.workers} when this runs again")
    return [again, *kept, *(each for each in (handed, *started) if each.location != made.location)]


def _route(wording: Wording, failure: Failure) -> Iterator[Step]:
    yield step(failure.cause, f"{wording.subject} is {wording.made.removesuffix(' at')} here")
    for link in reversed(failure.path):
        name = link.holder or link.variable
        if name and (site := link.stored or link.made):
            yield step(site, f"kept in {name}{link.accessor}" if link.accessor else f"{name} is made here")
