"""Sets of skipped calls, as bits. In a large class a value may depend on thousands, and is joined at every branch."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...index.products import RESULT

Skips = int


class Skip(NamedTuple):
    """A call that was not followed, and by which way a value depends on it."""

    function: ast.AST
    attribute: str
    """The one that it may have set, "*" for any, or empty if the value is from its result."""


class SkipNumbers:
    """Which bit stands for which skip."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[ast.AST, str], int] = {}
        self._skips: list[Skip] = []
        self.results: Skips = 0
        """All that stand for a call's result."""

    def only(self, function: ast.AST, attribute: str) -> Skips:
        number = self._numbers.setdefault((function, attribute), len(self._skips))
        if number == len(self._skips):
            self._skips.append(Skip(function, attribute))
            self.results |= (attribute == RESULT) << number
        return 1 << number

    def members(self, skips: Skips) -> Iterator[Skip]:
        """The oldest first."""
        digits = f"{skips:b}"
        position = len(digits)
        while (position := digits.rfind("1", 0, position)) >= 0:
            yield self._skips[len(digits) - 1 - position]
