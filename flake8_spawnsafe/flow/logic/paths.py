"""The facts of a path: how each undecided test on it has come out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ... import limits
from . import solver
from .terms import ALWAYS, Term, all_of


class Path:
    """Its last fact, and the path up to there."""

    __slots__ = ("_verdicts", "depth", "earlier", "fact", "unknowns")

    def __init__(self, fact: Term = ALWAYS, earlier: Path | None = None) -> None:
        self.fact = fact
        self.earlier: Path = earlier or self
        self.depth: int = earlier.depth + 1 if earlier else 0
        self.unknowns: frozenset[Term] = fact.unknowns | earlier.unknowns if earlier else frozenset()
        self._verdicts: dict[tuple[Term, ...], bool] = earlier._verdicts if earlier else {}

    def allows(self, claim: Term) -> bool:
        claims = self._with_facts_about(claim)
        if claims not in self._verdicts:
            self._verdicts[claims] = solver.can_hold(claims)
        return self._verdicts[claims]

    def facts_since(self, depth: int) -> Iterator[Term]:
        """The latest first."""
        path = self
        while path.depth > depth:
            yield path.fact
            path = path.earlier

    def _with_facts_about(self, claim: Term) -> tuple[Term, ...]:
        """Those that share an unknown with it, or with one that does. The nearest and latest come first."""
        claims = [claim]
        for known in claims:
            for fact in () if known.unknowns.isdisjoint(self.unknowns) else self.facts_since(0):
                if not known.unknowns.isdisjoint(fact.unknowns) and fact not in claims:
                    claims.append(fact)
                    if len(claims) > limits.RELATED_FACTS:
                        return tuple(claims)
        return tuple(claims)


def meeting(paths: Sequence[Path]) -> tuple[Path, list[Term]]:
    """The part that they share, and for each what sets it apart."""
    shared = paths[0]
    for path in paths[1:]:
        while path is not shared:
            path, shared = (path.earlier, shared) if path.depth > shared.depth else (path, shared.earlier)
    return shared, [all_of(path.facts_since(shared.depth)) for path in paths]
