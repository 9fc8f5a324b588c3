"""Terms: names for values that are not known, by which a later test is seen to be about the same value."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from itertools import chain
from typing import Any

from ... import limits

COMPARISONS = frozenset({"==", "<", "in"})


class Term:
    """Two that are built alike stand for the same value."""

    __slots__ = ("_hash", "axiom", "is_single", "operands", "operator", "size", "skipped", "unknowns", "value")

    def __init__(self, operator: str, operands: tuple[Term, ...] = (), value: Any = None) -> None:
        self.operator, self.operands, self.value = operator, operands, value
        self._hash = hash((operator, operands, value))
        self.size = 1
        self.is_single = True
        """Otherwise it stands for another value in each round of a loop."""
        self.skipped = 0
        """The skipped calls that would tell more about it, once it has been tested."""
        self.axiom: Term | None = None
        """Of a symbol, what is true of it on every path."""
        self.unknowns: frozenset[Term] = frozenset()
        """Facts bear on each other only if they share one of these."""
        for operand in operands:
            self.size += operand.size
            self.is_single &= operand.is_single
            self.skipped |= operand.skipped
            self.unknowns |= operand.unknowns

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, Term) and self._hash == other._hash):
            return False
        return (self.operator, self.operands, self.value) == (other.operator, other.operands, other.value)

    def parts(self) -> list[Term]:
        """Itself and its operands, however deep, but not the owner of a member."""
        parts = [self]
        for part in parts:
            parts += () if part.operator == "member" else part.operands
        return parts

    @property
    def is_literal(self) -> bool:
        return self.operator == "literal"


def literal(value: Hashable) -> Term:
    return Term("literal", value=value)


ALWAYS, NEVER = literal(True), literal(False)


def symbol(is_single: bool) -> Term:
    """A value that is not known to be any other."""
    term = _unknown(Term("symbol", value=object()))
    term.is_single = is_single
    return term


def by_platform(on_linux: Hashable, on_macos: Hashable, on_windows: Hashable) -> Term:
    """All such terms share one unknown, so tests of the platform go together however they are spelt."""
    return Term("by platform", (PLATFORM,), (on_linux, on_macos, on_windows))


def bind(term: Term, axiom: Term) -> None:
    """Before any other term is built from the symbol."""
    if axiom is not ALWAYS and len(axiom.unknowns) <= limits.TERM_SIZE:
        term.axiom, term.unknowns = axiom, term.unknowns | axiom.unknowns


def member(owner: Term, name: Hashable) -> Term:
    """An attribute or item, which says nothing about its owner's other members."""
    term = Term("member", (owner,), name)
    term.unknowns = frozenset({term})
    return term


def result(function: str, *operands: Term) -> Term:
    """What a function gives that always gives the same for the same operands."""
    return _unknown(Term("result", operands, function))


def compared(operator: str, left: Term, right: Term) -> Term:
    if operator == "==" and left.is_literal:
        left, right = right, left
    term = Term(operator, (left, right))
    return term if is_with_a_literal(term) else _unknown(term)


def is_with_a_literal(comparison: Term) -> bool:
    """Whether it can be worked out for a few samples of the other side, which between them cover all cases."""
    left, right = comparison.operands
    if comparison.operator == "<":
        return any(each.is_literal and is_number(each.value) for each in (left, right))
    return right.is_literal and (comparison.operator == "==" or type(right.value) is frozenset)


def is_number(value: object) -> bool:
    """One whose neighbours can be told from it."""
    return isinstance(value, int | float) and abs(value) < 1 << 50


def negation(term: Term) -> Term:
    return Term("not", (term,))


def all_of(conditions: Iterable[Term]) -> Term:
    """One that is too large to be worth a look is left out, which only asks for less."""
    kept = tuple(dict.fromkeys(each for each in conditions if each is not ALWAYS and each.size <= limits.TERM_SIZE))
    return Term("and", kept) if len(kept) > 1 else kept[0] if kept else ALWAYS


def any_of(conditions: Iterable[Term]) -> Term:
    kept = dict.fromkeys(conditions)
    if any(each is ALWAYS or (each.operator == "not" and each.operands[0] in kept) for each in kept):
        return ALWAYS
    if sum(each.size for each in kept) > limits.TERM_SIZE:  # Then only what they all require.
        first, *others = map(conjuncts, kept)
        return all_of(each for each in first if all(each in other for other in others))
    return Term("or", tuple(kept)) if len(kept) > 1 else next(iter(kept), NEVER)


def conjuncts(claim: Term) -> list[Term]:
    return [*chain(*map(conjuncts, claim.operands))] if claim.operator == "and" else [claim]


def lasting(condition: Term) -> Term:
    """Without what may hold in one round of a loop and not in the next."""
    if condition.is_single:
        return condition
    return all_of(map(lasting, condition.operands)) if condition.operator == "and" else ALWAYS


def _unknown(term: Term) -> Term:
    term.unknowns |= {term}
    return term


PLATFORM = symbol(is_single=True)
PLATFORMS = range(3)
"""Its values: positions among the arguments of `by_platform`."""
WINDOWS = by_platform(False, False, True)
MINOR_VERSION = symbol(is_single=True)
