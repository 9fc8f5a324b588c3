"""Putting the user's own code in the holes of new code."""

from __future__ import annotations

from collections.abc import Callable

import libcst as cst

from ..plans import HOLE, Declined
from . import layout
from .block import Block
from .holes import NOT_EDITABLE, Holes
from .layout import Statement


class Filler(cst.CSTTransformer):
    def __init__(self, holes: Holes, edited: Callable[[cst.CSTNode], cst.CSTNode], unit: str, indent: str) -> None:
        """`unit` is one level of the file's indentation, and `indent` that of the place where the code goes."""
        self._holes = holes
        self._edited = edited
        self._unit = unit
        self._indent = indent
        self._depth = 0

    def visit_IndentedBlock(self, node: cst.IndentedBlock) -> None:
        self._depth += 1

    def leave_IndentedBlock(self, original_node: cst.IndentedBlock, updated_node: cst.IndentedBlock) -> cst.BaseSuite:
        self._depth -= 1
        block = Block(at_top_level=False)
        block.add_new([one for one in updated_node.body if isinstance(one, Statement)])
        return updated_node.with_changes(body=block.statements)

    def leave_EmptyLine(self, original_node: cst.EmptyLine, updated_node: cst.EmptyLine) -> cst.EmptyLine:
        return updated_node.with_changes(indent=updated_node.comment is not None)

    def leave_SimpleStatementLine(
        self, original_node: cst.SimpleStatementLine, updated_node: cst.SimpleStatementLine
    ) -> Statement:
        match original_node.body:
            case [cst.Expr(value=cst.Name(value=hole))] if hole.startswith(HOLE):
                return self._statement(self._holes[hole], len(original_node.leading_lines))
        return updated_node

    def _statement(self, original: cst.CSTNode, blank_lines: int) -> Statement:
        statement = self._edited(original)
        if not isinstance(statement, Statement):
            raise Declined(NOT_EDITABLE)
        indent = self._indent + self._unit * self._depth
        statement = layout.moved_statement(statement, self._holes.indent_of(original), indent)
        joins_imports = layout.is_import(statement) and not indent
        own = 0 if joins_imports else layout.count_blank(statement.leading_lines)
        return layout.with_blank_lines(statement, max(own, blank_lines))

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.BaseExpression:
        original = self._holes[original_node.value] if original_node.value.startswith(HOLE) else None
        if not isinstance(original, cst.BaseExpression):
            return updated_node
        expression = layout.shifted(self._edited(original), self._holes.continuation_indent_of(original), "")
        assert isinstance(expression, cst.BaseExpression)
        if original_node.lpar and not expression.lpar:
            expression = layout.shifted(expression, "", self._unit)
            return expression.with_changes(lpar=original_node.lpar, rpar=original_node.rpar)
        return layout.hanging(expression, self._unit)

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        match updated_node.args:
            case [cst.Arg(value=cst.GeneratorExp() as generator) as only]:  # The call's brackets will do for it.
                bare = generator.with_changes(lpar=(), rpar=())
                return updated_node.with_changes(args=[only.with_changes(value=bare)])
        return updated_node
