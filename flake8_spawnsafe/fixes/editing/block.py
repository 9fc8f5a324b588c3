"""Statements in a row, spaced anew wherever one has another neighbour than before."""

from __future__ import annotations

from collections.abc import Sequence

import libcst as cst

from . import layout
from .layout import Statement


class Block:
    def __init__(self, at_top_level: bool) -> None:
        self.statements: list[Statement] = []
        self.comments: list[cst.EmptyLine] = []
        """They go above the next statement."""
        self._at_top_level = at_top_level
        self._gap: int | None = None
        """The blank lines wanted above the next statement; None while it follows the one that it always has."""
        self._ends_in_new_import = False

    def leave_gap(self, blank_lines: int) -> None:
        self._gap = max(self._gap or 0, blank_lines)

    def add_old(self, statement: Statement) -> None:
        if self._gap is None:
            self.statements.append(statement)
        else:
            self._add(statement, max(self._gap, layout.count_blank(statement.leading_lines)))
        self._ends_in_new_import = False

    def add_new(self, statements: Sequence[Statement], blank_before: int = 0, blank_after: int = 0) -> None:
        self.leave_gap(blank_before)
        for statement in statements:
            wanted = max(self._gap or 0, layout.count_blank(statement.leading_lines))
            self._add(statement, 0 if self._ends_in_new_import and layout.is_import(statement) else wanted)
            self._ends_in_new_import = layout.is_import(statement)
        self._gap = blank_after

    def _add(self, statement: Statement, blank_lines: int) -> None:
        previous = self.statements[-1] if self.statements else None
        statement = layout.with_comments_above(statement, self.comments)
        self.statements.append(layout.spaced(previous, statement, blank_lines, self._at_top_level))
        self.comments, self._gap = [], None
