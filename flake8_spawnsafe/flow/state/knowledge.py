"""What the present path has learnt from its tests, and which alternatives that rules out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from ..logic import terms
from ..logic.paths import Path
from ..logic.terms import ALWAYS, Term
from .alternatives import skips_in, union
from .heap import Heap
from .tracked import Tracked, condition_of, narrowed
from .values import Value, Values


class Knowledge:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self.exclusions = 0
        """How often a way or an alternative has been ruled out."""
        self.changes: Counter[Hashable] = Counter()
        """How often each unknown object, or attribute of one, has been changed in place."""

    def allows(self, claim: Term) -> bool:
        is_allowed = claim is ALWAYS or self._heap.path.allows(claim)
        self.exclusions += not is_allowed
        return is_allowed

    def learn(self, fact: Term) -> None:
        if fact.unknowns:
            self._heap.path = Path(fact, self._heap.path)

    def for_each(self, owners: Values, asked: Sequence[Value], ask: Callable[[Value], Values]) -> Values:
        """What some of the owners give. Each is asked on the understanding that it is the one."""
        if type(owners) is not Tracked or len(asked) < 2:
            return union(*map(ask, asked))
        path, results = self._heap.path, []
        conditions = [condition_of(owners, owner) for owner in asked]
        for owner, condition in zip(asked, conditions, strict=True):
            self.learn(condition)
            try:
                results.append(ask(owner))
            finally:
                self._heap.path = path
        return Tracked.merged(union(*results), results, conditions)

    def possible(self, values: Values) -> Values:
        """Without the alternatives that only other paths have. On a path that cannot be taken, all stay."""
        if type(values) is not Tracked or len(values) == 1 or not values.conditions:
            return values
        kept = tuple(value for value in values if self.allows(values.conditions.get(value, ALWAYS)))
        return narrowed(values, kept) if 0 < len(kept) < len(values) else values


def claim_of(tested: Values, outcome: bool) -> Term:
    """That a test which gave these values has come out so."""
    if type(tested) is not Tracked or not tested.term:
        return ALWAYS
    tested.term.skipped |= skips_in(tested)
    return tested.term if outcome else terms.negation(tested.term)
