"""Edits to the arguments of a call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeGuard

import libcst as cst

from .layout import without_comments

_SPACE = cst.SimpleWhitespace(" ")
_NOTHING = cst.SimpleWhitespace("")


def with_keywords(call: cst.Call, keywords: Sequence[str]) -> cst.Call:
    """Where the old arguments have lines of their own, so do the new ones. A comment stays with its argument."""
    *added, new_last = cst.ensure_type(cst.parse_expression(f"_({', '.join(keywords)})"), cst.Call).args
    if not call.args:
        return call.with_changes(args=[*added, new_last])
    *others, old_last = call.args
    gaps = [call.whitespace_before_args, *map(_gap_after, others)]
    gap = without_comments(next((one for one in reversed(gaps) if _is_a_break(one)), _SPACE))
    ending = _gap_after(old_last)
    joint = gap
    if isinstance(ending, cst.ParenthesizedWhitespace):
        joint = ending.with_changes(indent=gap.indent, last_line=gap.last_line) if _is_a_break(gap) else ending
    comma = cst.Comma() if isinstance(old_last.comma, cst.Comma) else cst.MaybeSentinel.DEFAULT
    return call.with_changes(
        args=[
            *others,
            old_last.with_changes(comma=cst.Comma(whitespace_after=joint), whitespace_after_arg=_NOTHING),
            *(one.with_changes(comma=cst.Comma(whitespace_after=gap)) for one in added),
            new_last.with_changes(comma=comma, whitespace_after_arg=without_comments(ending)),
        ]
    )


def _gap_after(argument: cst.Arg) -> cst.BaseParenthesizableWhitespace:
    has_comma = isinstance(argument.comma, cst.Comma) and not argument.comma.whitespace_after.empty
    return cst.ensure_type(argument.comma, cst.Comma).whitespace_after if has_comma else argument.whitespace_after_arg


def _is_a_break(gap: cst.BaseParenthesizableWhitespace) -> TypeGuard[cst.ParenthesizedWhitespace]:
    return isinstance(gap, cst.ParenthesizedWhitespace)
