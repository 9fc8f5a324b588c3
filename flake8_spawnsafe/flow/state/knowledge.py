"""What the present path has learnt from its tests, and which alternatives that rules out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager

from ..logic import terms
from ..logic.paths import Path
from ..logic.terms import ALWAYS, Term
from .alternatives import skips_in, union
from .heap import Heap, Mark
from .tracked import Tracked, condition_of, narrowed
from .values import Table, Value, Values


class Knowledge:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self.loop: Mark | None = None
        """Where the outermost loop or comprehension that is under way has begun."""
        self.excluded: list[Term] = []
        """The conditions of the arms and alternatives that were left out. What has run since may not hold elsewhere."""
        self._contents: Counter[Term] = Counter()
        self._members: Counter[Term] = Counter()
        self._names: Counter[Hashable] = Counter()
        """How often an unknown object's contents, any of its members, or any object's member of a name has changed."""
        self._changes = 0

    def begin_loop(self) -> Mark | None:
        """Gives what `loop` is to be again afterwards."""
        outer, self.loop = self.loop, self.loop or self._heap.mark()
        return outer

    def new_symbol(self) -> Term:
        return terms.symbol(is_single=self.loop is None)

    def symbol_for(self, table: Table, key: Hashable) -> Term:
        """What was in a slot before the loop is one value, even if the loop is the first to look at it."""
        return terms.symbol(is_single=self.loop is None or not self._heap.has_changed(table, key, self.loop))

    def as_it_is(self, term: Term) -> Term:
        """Each change of its contents makes an object another value."""
        return terms.member(term, self._contents[term]) if term in self._contents else term

    def member(self, owner: Term, name: Hashable) -> Term:
        return terms.member(owner, (name, self._members[owner], self._names[name]))

    def note_new_contents(self, owner: Term) -> None:
        self._contents[owner] += 1
        self._changes += 1

    def note_new_members(self, owner: Term) -> None:
        self._members[owner] += 1
        self._changes += 1

    def note_new_member(self, name: Hashable) -> None:
        """Of any unknown object, since two of them may be the same."""
        self._names[name] += 1
        self._changes += 1

    def claim_of(self, tested: Values, outcome: bool) -> Term:
        """That a test which gave these values has come out so."""
        if type(tested) is not Tracked or not tested.term:
            return ALWAYS
        term = self.as_it_is(tested.term)
        term.skipped |= skips_in(tested)
        return term if outcome else terms.negation(term)

    def rules_out(self, claim: Term) -> bool:
        """If so, the caller leaves something out, which is noted."""
        claim = claim if self.loop else terms.lasting(claim)
        if claim is ALWAYS or self._heap.path.allows(claim):
            return False
        self.excluded.append(claim)
        return True

    def learn(self, fact: Term) -> None:
        if (fact := fact if self.loop else terms.lasting(fact)).unknowns:
            self._heap.path = Path(fact, self._heap.path)

    @contextmanager
    def aside(self, path: Path | None = None) -> Iterator[None]:
        """For code that may not run, or may run on an earlier `path`: what it learns is forgotten again."""
        outer = self._heap.path
        self._heap.path = path or outer
        try:
            yield
        finally:
            self._heap.path = outer

    def for_each(self, owners: Values, asked: Sequence[Value], ask: Callable[[Value], Values]) -> Values:
        """What some of the owners give. Each is asked on the understanding that it is the one."""
        if type(owners) is not Tracked or len(asked) < 2:
            return union(*map(ask, asked))
        conditions, results = [condition_of(owners, owner) for owner in asked], []
        for owner, condition in zip(asked, conditions, strict=True):
            with self.aside():
                self.learn(condition)
                results.append(ask(owner))
        return Tracked.merged(union(*results), results, conditions)

    def possible(self, values: Values, given: Term = ALWAYS) -> Values:
        """Without the alternatives that only other paths have. On a path that cannot be taken, all stay."""
        if type(values) is not Tracked or len(values) == 1 or not values.conditions:
            return values
        claims = {value: terms.all_of((condition, given)) for value, condition in values.conditions.items()}
        kept = tuple(value for value in values if not (value in claims and self.rules_out(claims[value])))
        return narrowed(values, kept) if 0 < len(kept) < len(values) else values

    def watch_round(self, mark: Mark) -> Callable[[], bool]:
        """The result tells whether the round has left something out because of a value that the next will not have."""
        excluded, changes = len(self.excluded), self._changes

        def is_outdated() -> bool:
            if not (claims := [claim for claim in self.excluded[excluded:] if claim.unknowns]):
                return False
            if self._changes > changes or not all(claim.is_single for claim in claims):
                return True
            for table, before in self._heap.before(mark).items():
                for key, old in before.items():
                    term = old.term if type(old) is Tracked else None
                    if term and term is not getattr(table.slots.get(key), "term", None):
                        if any(not term.unknowns.isdisjoint(claim.unknowns) for claim in claims):
                            return True
            return False

        return is_outdated
