"""In a precise run, alternatives carry a term for the value itself, and the condition under which each is the one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import chain

from ... import limits
from ..logic import terms
from ..logic.terms import ALWAYS, Term
from .values import Class, Const, Function, Value, Values

Conditions = Mapping[Value, Term]
"""An alternative that has none may be the one on any path."""
_NONE: Conditions = {}


class Tracked(tuple[Value, ...]):
    """It equals the plain tuple. Code that builds another from it loses what it carries, which is always safe."""

    term: Term | None = None
    """None until the program first looks at it."""
    _conditions = _NONE
    _sources: tuple[Sequence[Values], Sequence[Term]] | None = None
    """What it was merged from. Most values are never looked at, so their conditions are worked out late."""
    _merges = 0

    @classmethod
    def of(cls, values: Values, term: Term | None, conditions: Conditions = _NONE) -> Tracked:
        tracked = cls(values)
        tracked.term, tracked._conditions = term, conditions
        return tracked

    @classmethod
    def merged(cls, joined: Values, options: Sequence[Values], ways: Sequence[Term]) -> Values:
        """`joined` is the union of the options, each of which has come one of the ways."""
        if all(option is options[0] for option in options):
            return options[0]
        known = [option for option in options if isinstance(option, Tracked)]
        if not known and all(way is ALWAYS for way in ways):
            return joined
        tracked = cls(joined)
        if len(known) == len(options) and all(option.term is known[0].term for option in known):
            tracked.term = known[0].term
        merges = max((option._merges for option in known), default=0)
        if len(joined) > 1:
            is_too_deep = merges >= limits.MERGES
            tracked._sources = [tuple(option) for option in options] if is_too_deep else options, ways
            tracked._merges = 1 if is_too_deep else merges + 1
        return tracked

    @property
    def conditions(self) -> Conditions:
        if self._sources:
            self._conditions, self._sources = _conditions_of(self, *self._sources), None
        return self._conditions


def narrowed(values: Values, kept: Values) -> Values:
    """The same value, of which more is known now."""
    return Tracked.of(kept, values.term, values.conditions) if type(values) is Tracked else kept


def for_any_round(values: Values) -> Values:
    """A loop's one item stands for many, so it has no term, and only the conditions that no round can change."""
    if type(values) is not Tracked or not values.conditions:
        return tuple(values)
    return Tracked.of(values, None, {value: terms.lasting(each) for value, each in values.conditions.items()})


def condition_of(values: Values, value: Value) -> Term:
    """What is true whenever `value` is the one among them."""
    if type(values) is not Tracked:
        return ALWAYS
    condition = values.conditions.get(value, ALWAYS)
    if values.term and isinstance(value, Const | Class | Function):
        itself = terms.literal(value.value if isinstance(value, Const) else value)
        return terms.all_of((terms.compared("==", values.term, itself), condition))
    return condition


def _conditions_of(joined: Values, options: Sequence[Values], ways: Sequence[Term]) -> Conditions:
    if not set(joined).issuperset(chain(*options)):
        return _NONE  # It has been widened, and no longer says which alternative has come which way.
    found: dict[Value, list[Term]] = {value: [] for value in joined}
    for option, way in zip(options, ways, strict=True):
        own = option.conditions if type(option) is Tracked else _NONE
        for value in option:
            found[value].append(terms.all_of((way, own[value])) if value in own else way)
    conditions = ((value, terms.any_of(each)) for value, each in found.items() if each)
    return {value: condition for value, condition in conditions if condition is not ALWAYS}
