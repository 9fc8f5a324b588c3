"""Blank lines and indentation, for code that is new or has moved."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import TypeVar

import libcst as cst

Statement = cst.SimpleStatementLine | cst.BaseCompoundStatement
_Node = TypeVar("_Node", bound=cst.CSTNode)

_BLANK = cst.EmptyLine(indent=False)
_FILE_COMMENT = re.compile(r"#!|#.*coding[:=]")


def count_blank(lines: Sequence[cst.EmptyLine]) -> int:
    return len(list(takewhile(lambda line: line.comment is None, lines)))


def comments_above(statement: Statement) -> Sequence[cst.EmptyLine]:
    return statement.leading_lines[count_blank(statement.leading_lines) :]


def with_blank_lines(statement: Statement, count: int) -> Statement:
    if count == count_blank(statement.leading_lines):
        return statement
    return statement.with_changes(leading_lines=[*[_BLANK] * count, *comments_above(statement)])


def with_comments_above(statement: Statement, comments: Sequence[cst.EmptyLine]) -> Statement:
    blank = statement.leading_lines[: count_blank(statement.leading_lines)]
    return statement.with_changes(leading_lines=[*blank, *comments, *comments_above(statement)])


def spaced(previous: Statement | None, statement: Statement, wanted: int, at_top_level: bool) -> Statement:
    """The statement with the blank lines that PEP 8 asks for after its new neighbour, or else those wanted."""
    most = 2 if at_top_level else 1
    if previous is None:
        return with_blank_lines(statement, 0)
    if any(isinstance(one, cst.FunctionDef | cst.ClassDef) for one in (previous, statement)):
        wanted = most
    wanted = min(
        wanted, 1 if is_import(previous) and not isinstance(statement, cst.FunctionDef | cst.ClassDef) else most
    )
    # A blank line that holds spaces counts as the end of the block above it.
    code = cst.Module([]).code_for_node(previous)
    present = code[len(code.rstrip()) :].count("\n") - 1
    return with_blank_lines(statement, max(wanted - present, 0))


def is_import(statement: Statement | None) -> bool:
    return isinstance(statement, cst.SimpleStatementLine) and isinstance(statement.body[0], cst.Import | cst.ImportFrom)


def with_header_split(module: cst.Module) -> cst.Module:
    """libcst files all comments at the top under the module, even those about a definition that comes first."""
    first = module.body[0]
    if not isinstance(first, cst.FunctionDef | cst.ClassDef):
        return module
    own = list(
        takewhile(lambda line: line.comment and not _FILE_COMMENT.match(line.comment.value), module.header[::-1])
    )
    body = [first.with_changes(leading_lines=own[::-1]), *module.body[1:]]
    return module.with_changes(header=module.header[: len(module.header) - len(own)], body=body)


def moved_statement(statement: Statement, old_indent: str, new_indent: str) -> Statement:
    """libcst indents blocks and bracketed lines by itself, and never the text of a string."""
    return _transformed(statement, _StatementMover(old_indent, new_indent))


def shifted(node: _Node, old_indent: str, new_indent: str) -> _Node:
    """With another indentation at the start of each line that continues inside brackets."""
    return _transformed(node, _Shifter(old_indent, new_indent))


def hanging(node: cst.BaseExpression, unit: str) -> cst.BaseExpression:
    """A call whose arguments line up with its bracket, laid out so that it does not matter where that stands."""
    if not isinstance(node, cst.Call) or not isinstance(node.whitespace_before_args, cst.SimpleWhitespace):
        return node
    gaps = (one.comma.whitespace_after for one in node.args if isinstance(one.comma, cst.Comma))
    aligned = next((gap for gap in gaps if isinstance(gap, cst.ParenthesizedWhitespace)), None)
    if aligned is None:
        return node
    line_break = cst.ParenthesizedWhitespace(indent=True, last_line=cst.SimpleWhitespace(unit))
    return shifted(node, aligned.last_line.value, unit).with_changes(whitespace_before_args=line_break)


def _transformed(node: _Node, transformer: cst.CSTTransformer) -> _Node:
    return cst.ensure_type(node.visit(transformer), type(node))


class _Reindenter(cst.CSTTransformer):
    def __init__(self, old_indent: str, new_indent: str) -> None:
        self._old, self._new = old_indent, new_indent

    def visit_FormattedString(self, node: cst.FormattedString) -> bool:
        return False


class _StatementMover(_Reindenter):
    def leave_EmptyLine(self, original_node: cst.EmptyLine, updated_node: cst.EmptyLine) -> cst.EmptyLine:
        return updated_node if updated_node.comment else updated_node.with_changes(indent=False)

    def leave_SimpleWhitespace(
        self, original_node: cst.SimpleWhitespace, updated_node: cst.SimpleWhitespace
    ) -> cst.SimpleWhitespace:
        # It holds a line break only after a backslash.
        return updated_node.with_changes(value=updated_node.value.replace(f"\n{self._old}", f"\n{self._new}"))


class _Shifter(_Reindenter):
    def leave_ParenthesizedWhitespace(
        self, original_node: cst.ParenthesizedWhitespace, updated_node: cst.ParenthesizedWhitespace
    ) -> cst.ParenthesizedWhitespace:
        return updated_node.with_changes(last_line=self._shifted(updated_node.last_line))

    def leave_EmptyLine(self, original_node: cst.EmptyLine, updated_node: cst.EmptyLine) -> cst.EmptyLine:
        if not updated_node.comment:
            return updated_node
        return updated_node.with_changes(whitespace=self._shifted(updated_node.whitespace))

    def _shifted(self, indent: cst.SimpleWhitespace) -> cst.SimpleWhitespace:
        if not indent.value.startswith(self._old):
            return indent
        return cst.SimpleWhitespace(self._new + indent.value.removeprefix(self._old))


def without_comments(gap: cst.BaseParenthesizableWhitespace) -> cst.BaseParenthesizableWhitespace:
    if isinstance(gap, cst.ParenthesizedWhitespace):
        return cst.ParenthesizedWhitespace(indent=gap.indent, last_line=gap.last_line)
    return gap
