"""Tests that ask the same thing twice, and so must go the same way."""

from __future__ import annotations

import ast
import re
from functools import lru_cache
from typing import cast

from ... import limits
from ...index.questions import assigned_in, per_node, text_of
from ...project.sources import Source
from ...syntax import SCOPES, dotted


@per_node
def question_of(_source: Source, test: ast.expr) -> tuple[str, bool]:
    """What a test asks, in a form that its negation shares, and whether it asks it the right way round."""
    positive = True
    while isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        test, positive = test.operand, not positive
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        left, right = dotted(test.left), test.comparators[0]
        operator = type(test.ops[0])
        opposite = _OPPOSITES.get(operator)
        if left and isinstance(right, ast.Constant):
            return f"{left} {(opposite or operator).__name__} {right.value!r}", positive == (opposite is None)
    return dotted(test), positive


_OPPOSITES: dict[type, type] = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.LtE: ast.Gt, ast.GtE: ast.Lt}


_WORKER_COUNT = re.compile(r"(workers|n_?jobs|procs|processes|(n|num)_?(worker|proc))$", re.IGNORECASE)


def counts_workers(name: str) -> bool:
    return _WORKER_COUNT.search(name) is not None


@lru_cache(maxsize=4096)
def given_workers(question: str) -> bool | None:
    """The answer to a question about a number of workers, which is taken to be above zero where it is not known."""
    subject, _, comparison = question.partition(" ")
    if not counts_workers(subject):
        return None
    if not comparison:
        return True if re.search(r"\b_?(num|n)_\w+$", subject) else None
    return {"Eq 0": False, "Gt 0": True, "Lt 1": False}.get(comparison)


def repeats_until(source: Source, block: list[ast.stmt], index: int) -> int:
    """The last statement of the block that depends on the same thing as the `if` at `index`, while it is unchanged."""
    if index == len(block) - 1:
        return index
    statement = cast(ast.If, block[index])
    key = (repeats_until, statement)
    if key not in source.notes:
        source.notes[key] = _last_repeat(source, block, index, question_of(source, statement.test)[0])
    return cast(int, source.notes[key])


def _last_repeat(source: Source, block: list[ast.stmt], index: int, question: str) -> int:
    subject = question.partition(" ")[0]
    last = index
    for position in range(index, min(len(block), index + limits.STATE_SPLIT_STATEMENTS) if subject else 0):
        statement = block[position]
        if isinstance(statement, SCOPES) or subject not in (text := text_of(source, statement)):
            continue
        if subject in assigned_in(source, statement):
            break
        if counts_workers(subject) or f"if {subject}" in text or f"if not {subject}" in text:
            last = position
    return last
