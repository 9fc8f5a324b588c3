"""Whether some claims can all be true, found by trying a few telling values for each unknown."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from math import ceil, floor
from typing import Any

from ... import limits
from .terms import COMPARISONS, MINOR_VERSION, PLATFORM, PLATFORMS, Term, conjuncts, is_number, is_with_a_literal

_Values = dict[Term, Any]
_COMPARE: dict[str, Callable[[Any, Any], bool]] = {"==": operator.eq, "<": operator.lt, "in": lambda a, b: a in b}
STRING_METHODS = frozenset({"startswith", "endswith", "lower", "upper", "strip"})
_OTHERS: tuple[object, ...] = (object(), [])
"""Something true and something false, neither of which equals a literal."""


class _Open(Exception):
    """A claim depends on an unknown that has no value yet."""

    def __init__(self, term: Term) -> None:
        self.term = term


def can_hold(given: Sequence[Term]) -> bool:
    """True also where the search is too long."""
    claims = list(given)
    literals: dict[Term, dict[Any, None]] = {}
    for claim in claims:
        for part in claim.parts():
            if part.axiom and part.axiom not in claims and len(claims) < len(given) + limits.RELATED_FACTS:
                claims.append(part.axiom)
            elif part.operator in COMPARISONS and is_with_a_literal(part):
                _note_literals(part, literals)
    return all(_has_a_solution(group, literals) for group in _independent_groups(claims))


def _independent_groups(claims: list[Term]) -> list[list[Term]]:
    """They share no unknown. Searched together, each value of one group would repeat the search of the others."""
    groups: dict[frozenset[Term], list[Term]] = {}
    for claim in chain(*map(conjuncts, claims)):
        related = [unknowns for unknowns in groups if not unknowns.isdisjoint(claim.unknowns)]
        joined = [*chain(*map(groups.pop, related)), claim]
        groups.setdefault(claim.unknowns.union(*related), []).extend(joined)
    return list(groups.values())


def _has_a_solution(claims: list[Term], literals: dict[Term, dict[Any, None]]) -> bool:
    tries_left = limits.TRIED_VALUES

    def search(values: _Values, start: int) -> bool:
        nonlocal tries_left
        tries_left -= 1
        for position in range(start, len(claims) if tries_left > 0 else 0):
            try:
                if not _value(claims[position], values):
                    return False
            except TypeError:  # The program's own test would have raised it.
                return False
            except _Open as stop:
                samples = _samples(stop.term, list(literals.get(stop.term, ())))
                return any(search({**values, stop.term: sample}, position) for sample in samples)
        return True

    return search({}, 0)


def _value(term: Term, values: _Values) -> Any:
    if term.is_literal:
        return term.value
    if term.operator == "not":
        return not _value(term.operands[0], values)
    if term.operator == "by platform":
        return term.value[_value(PLATFORM, values)]
    if term.operator in ("and", "or"):
        for operand in term.operands:
            if bool(value := _value(operand, values)) == (term.operator == "or"):
                break
        return value
    if term.operator in COMPARISONS and is_with_a_literal(term):
        left, right = (_value(operand, values) for operand in term.operands)
        return _COMPARE[term.operator](left, tuple(right) if term.operator == "in" else right)
    if term.operator in COMPARISONS or (term.operator == "result" and term.value in STRING_METHODS):
        operands = [_value(operand, values) for operand in term.operands]
        if all(isinstance(operand, str | frozenset) for operand in operands):
            function = _COMPARE.get(term.operator) or getattr(str, term.value)
            return function(*(each if isinstance(each, str) else tuple(each) for each in operands))
    if term not in values:
        raise _Open(term)
    return values[term]


def _note_literals(comparison: Term, literals: dict[Term, dict[Any, None]]) -> None:
    """Keep what each unknown is compared with."""
    value = next(each.value for each in reversed(comparison.operands) if each.is_literal)
    given = sorted(value, key=repr) if comparison.operator == "in" else [value]
    for part in comparison.parts():
        if part in part.unknowns:
            literals.setdefault(part, {}).update(dict.fromkeys(given))


def _samples(unknown: Term, literals: list[Any]) -> Iterable[Any]:
    if unknown is MINOR_VERSION:
        return sorted({whole for each in literals for whole in range(ceil(each) - 1, floor(each) + 2)})
    return PLATFORMS if unknown is PLATFORM else _around(literals)


def _around(literals: list[Any]) -> Iterator[Any]:
    """A number that is compared with whole ones is taken to be whole, unless it may be a fraction of one."""
    yield from _OTHERS
    yield from literals
    if numbers := [each for each in literals if is_number(each)]:
        ordered = sorted({0, *numbers})
        yield from (0, ordered[0] - 1, ordered[-1] + 1)
        for low, high in pairwise(ordered):
            if high - low > 1 or low == 0 or float in (type(low), type(high)):
                yield (low + high) / 2
