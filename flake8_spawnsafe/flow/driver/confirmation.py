"""Where paths meet, a hazard from one arm of a test may get to workers that only the other arm has.

So a hazard that is made, stored or cleared under undecided tests is looked for again, along each way through them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from ... import limits
from ..facts import Crossing, Facts, Failure, Way
from ..state.machine import Machine


def drop_impossible(first: Machine, run_along: Callable[[Way], Machine]) -> None:
    facts = first.facts
    runs: dict[Way, Facts] = {}

    def along(way: Way, failure: Failure) -> Facts:
        if way not in runs and (len(runs) + 1) * first.all_steps <= limits.CONFIRMING_STEPS:
            runs[way] = run_along(way).facts
        elif way not in runs:
            limit = f"the limit of {limits.CONFIRMING_STEPS:,} steps for confirming a finding on each branch"
            facts.limits.setdefault((limit, failure.cause), (failure.cause,))
        return runs.get(way, facts)

    def is_possible(failure: Failure, is_found_in: Callable[[Facts], bool]) -> bool:
        """The first two ways to its making or its stores are tried apart, which keeps the runs few."""
        sites = (failure.cause, *(link.stored for link in reversed(failure.path) if link.stored))
        to_the_hazard = [facts.ways[site] for site in sites if site in facts.ways]
        ways = (tuple(dict(each).items()) for each in to_the_hazard[:2])  # Each test once, as it came out last.
        return all(any(is_found_in(along(each, failure)) for each in _with_all_others(way)) for way in ways if way)

    own = (crossing for crossing in facts.crossings if facts.takes_part(crossing.boundary, crossing.failure.sites))
    facts.crossings = [crossing for crossing in own if is_possible(crossing.failure, partial(_is_sent, crossing))]
    offered = filter(facts.latent_standpoint, facts.latent)
    facts.latent = [failure for failure in offered if is_possible(failure, partial(_is_offered, failure))]


def _is_sent(crossing: Crossing, facts: Facts) -> bool:
    """What the script calls on one way is left uncalled on another, and is not to count as an entry there."""
    others = (other for other in facts.crossings if other.boundary.in_script or not crossing.boundary.in_script)
    return any(other.failure.cause == crossing.failure.cause for other in others)


def _is_offered(failure: Failure, facts: Facts) -> bool:
    return any(other.cause == failure.cause for other in facts.latent)


def _with_all_others(way: Way) -> Iterator[Way]:
    """The way itself, and each that turns off from it. Other calls may make the same hazard on those."""
    yield way
    for position, (test, outcome) in enumerate(way):
        yield (*way[:position], (test, not outcome))
