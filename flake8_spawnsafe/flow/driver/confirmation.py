"""Where paths meet, a hazard from one arm of a test may get to workers that only the other arm has.

So a hazard that is made or stored under undecided tests is looked for again, along each way through them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ... import limits
from ..facts import Facts, Failure, Site, Way
from ..state.machine import Machine


def drop_impossible(first: Machine, run_along: Callable[[Way], Machine]) -> None:
    facts = first.facts
    runs: dict[Way, Facts] = {}

    def along(way: Way) -> Facts:
        if way not in runs and (len(runs) + 1) * first.all_steps <= limits.CONFIRMING_STEPS:
            runs[way] = run_along(way).facts
        return runs.get(way, facts)

    def is_possible(failure: Failure, causes_in: Callable[[Facts], set[Site]]) -> bool:
        sites = (failure.cause, *(link.stored for link in reversed(failure.path) if link.stored))
        to_the_hazard = next((facts.ways[site] for site in sites if site in facts.ways), ())
        way = tuple(dict((*facts.way_to_fork, *to_the_hazard)).items())
        return not way or any(failure.cause in causes_in(along(each)) for each in _with_all_others(way))

    own = (crossing for crossing in facts.crossings if facts.takes_part(crossing.boundary, crossing.failure.sites))
    facts.crossings = [crossing for crossing in own if is_possible(crossing.failure, _sent)]
    facts.latent = [
        failure for failure in filter(facts.latent_standpoint, facts.latent) if is_possible(failure, _offered)
    ]


def _sent(facts: Facts) -> set[Site]:
    return {crossing.failure.cause for crossing in facts.crossings}


def _offered(facts: Facts) -> set[Site]:
    return {failure.cause for failure in facts.latent}


def _with_all_others(way: Way) -> Iterator[Way]:
    """The way itself, and each that turns off from it. Other calls may make the same hazard on those."""
    yield way
    for position, (test, outcome) in enumerate(way):
        yield (*way[:position], (test, not outcome))
