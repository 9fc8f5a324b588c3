"""Applying a plan's edits to the text of a file."""

from __future__ import annotations

import ast
import io
import tokenize
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TypeVar

import libcst as cst

from ..plans import HOLE, Declined, Decorate, Edit, Insert, Redefine, Remove, Replace, kept
from . import layout, signatures
from .holes import Holes
from .layout import Statement

_Node = TypeVar("_Node", bound=cst.CSTNode)
_Edit = TypeVar("_Edit", bound=Edit)
_TEMPLATE_INDENT = "    "


def apply(text: str, edits: Sequence[Edit]) -> str:
    """`text` has its own line ends, and keeps them. Raises Declined."""
    try:
        tree = cst.parse_module(text)
        if tree.code != text:
            raise Declined("the file's layout cannot be kept as it is")
        result = _Editor(layout.with_header_split(tree), edits).result()
        with warnings.catch_warnings(action="ignore"):
            compile(result, "rewritten", "exec", dont_inherit=True)
    except (cst.ParserSyntaxError, cst.CSTValidationError, SyntaxError, RecursionError):
        raise Declined("the code is written in a way that cannot be edited") from None
    if _comments(text) - _comments(result):
        raise Declined("a comment would be lost")
    return result


def _comments(text: str) -> Counter[str]:
    tokens = tokenize.generate_tokens(io.StringIO(text, newline=None).readline)
    return Counter(token.string for token in tokens if token.type == tokenize.COMMENT)


class _Editor(cst.CSTTransformer):
    def __init__(self, tree: cst.Module, edits: Sequence[Edit]) -> None:
        self.holes = Holes(tree)
        self.unit = tree.default_indent
        self._tree = tree
        self._edits: defaultdict[cst.CSTNode, list[Edit]] = defaultdict(list)
        for edit in edits:
            self._edits[self.holes[kept(edit.node)]].append(edit)
        self._new_lines = {
            line.strip() for edit in edits if isinstance(edit, Insert | Replace) for line in edit.code.split("\n")
        }
        self._being_kept: set[cst.CSTNode] = set()

    def result(self) -> str:
        return self._tree.visit(self).code

    def edited(self, node: _Node) -> _Node:
        """With the edits inside it, but not one that replaces it."""
        self._being_kept.add(node)
        updated = node.visit(self)
        self._being_kept.discard(node)
        return cst.ensure_type(updated, type(node))

    def on_leave(self, original_node: cst.CSTNode, updated_node: cst.CSTNode) -> cst.CSTNode:  # type: ignore[override]
        if isinstance(original_node, cst.Module | cst.IndentedBlock):
            assert isinstance(updated_node, cst.Module | cst.IndentedBlock)
            pairs = list(zip(original_node.body, updated_node.body, strict=True))
            return updated_node.with_changes(body=self._block(pairs, original_node is self._tree))
        if original_node not in self._edits:
            return updated_node
        if isinstance(updated_node, cst.SimpleStatementSuite):  # As in `def f(): return 1`.
            line = cst.SimpleStatementLine(updated_node.body, trailing_whitespace=updated_node.trailing_whitespace)
            return cst.IndentedBlock(self._block([(original_node, line)], at_top_level=False))
        if isinstance(updated_node, cst.FunctionDef):
            for redefinition in self._of_kind(original_node, Redefine):
                updated_node = signatures.redefined(updated_node, redefinition)
            for decoration in self._of_kind(original_node, Decorate):
                updated_node = signatures.decorated(updated_node, decoration)
        elif isinstance(updated_node, cst.BaseExpression) and original_node not in self._being_kept:
            for edit in self._of_kind(original_node, Replace):
                template = layout.shifted(cst.parse_expression(edit.code), _TEMPLATE_INDENT, self.unit)
                filled = template.visit(_Filler(self, ""))
                assert isinstance(filled, cst.BaseExpression)
                return layout.shifted(filled, "", self.holes.continuation_indent_of(original_node))
        return updated_node

    def _of_kind(self, node: cst.CSTNode, kind: type[_Edit]) -> list[_Edit]:
        return [edit for edit in self._edits.get(node, ()) if isinstance(edit, kind)]

    def _block(self, pairs: Sequence[tuple[cst.CSTNode, cst.CSTNode]], at_top_level: bool) -> list[Statement]:
        block = _Block(at_top_level)
        for original, statement in pairs:
            assert isinstance(statement, Statement)
            inserts = self._of_kind(original, Insert)
            before = [edit for edit in inserts if not edit.after]
            if before:
                block.leave_gap(layout.count_blank(statement.leading_lines))
                statement = layout.with_blank_lines(statement, 0)
            for edit in before:
                block.add_new(*self._statements(edit.code, original))
            self._add_statement(block, original, statement)
            for edit in inserts:
                if edit.after:
                    block.add_new(*self._statements(edit.code, original))
        return block.statements

    def _add_statement(self, block: _Block, original: cst.CSTNode, statement: Statement) -> None:
        replacements, removals = self._of_kind(original, Replace), self._of_kind(original, Remove)
        if not replacements and not removals:
            block.add_old(statement)
            return
        node = self._edits[original][0].node
        assert isinstance(node, ast.stmt)
        has_moved = kept(node) in self._new_lines
        if not has_moved or replacements:
            block.leave_gap(layout.count_blank(statement.leading_lines))
        block.leave_gap(0)
        if not has_moved:
            block.comments += layout.comments_above(statement)
            if isinstance(statement, cst.SimpleStatementLine) and statement.trailing_whitespace.comment:
                block.comments.append(cst.EmptyLine(comment=statement.trailing_whitespace.comment))
        for edit in replacements:
            block.add_new(*self._statements(edit.code, original))

    def _statements(self, code: str, anchor: cst.CSTNode) -> tuple[Sequence[Statement], int, int]:
        """The statements, and the blank lines that the code asks for before and after them."""
        template = cst.parse_module(code.strip("\n") + "\n")
        template = layout.shifted(template, _TEMPLATE_INDENT, self.unit)
        first = template.body[0].with_changes(leading_lines=template.header)
        filled = template.with_changes(body=[first, *template.body[1:]]).visit(
            _Filler(self, self.holes.indent_of(anchor))
        )
        return filled.body, int(code.startswith("\n")), int(code.endswith("\n\n"))


class _Block:
    """Statements in a row, spaced anew wherever one has another neighbour than before."""

    def __init__(self, at_top_level: bool) -> None:
        self.statements: list[Statement] = []
        self.comments: list[cst.EmptyLine] = []
        """Waiting for the next statement."""
        self._at_top_level = at_top_level
        self._gap: int | None = None

    def leave_gap(self, blank_lines: int) -> None:
        self._gap = max(self._gap or 0, blank_lines)

    def add_old(self, statement: Statement) -> None:
        if self._gap is None:
            self.statements.append(statement)
        else:
            self._add(statement, max(self._gap, layout.count_blank(statement.leading_lines)))

    def add_new(self, statements: Sequence[Statement], blank_before: int, blank_after: int) -> None:
        self.leave_gap(blank_before)
        for statement in statements:
            follows_new_import = self._gap is not None and self._after_new_import and layout.is_import(statement)
            wanted = max(self._gap or 0, layout.count_blank(statement.leading_lines))
            self._add(statement, 0 if follows_new_import else wanted)
            self._after_new_import = layout.is_import(statement)
        self._gap = blank_after

    _after_new_import = False

    def _add(self, statement: Statement, blank_lines: int) -> None:
        previous = self.statements[-1] if self.statements else None
        statement = layout.with_comments_above(statement, self.comments)
        self.statements.append(layout.spaced(previous, statement, blank_lines, self._at_top_level))
        self.comments, self._gap, self._after_new_import = [], None, False


class _Filler(cst.CSTTransformer):
    """Puts the user's own code in the holes of new code."""

    def __init__(self, editor: _Editor, indent: str) -> None:
        self._editor = editor
        self._indent = indent
        self._depth = 0

    def visit_IndentedBlock(self, node: cst.IndentedBlock) -> None:
        self._depth += 1

    def leave_IndentedBlock(self, original_node: cst.IndentedBlock, updated_node: cst.IndentedBlock) -> cst.BaseSuite:
        self._depth -= 1
        block = _Block(at_top_level=False)
        block.add_new([cst.ensure_type(one, Statement) for one in updated_node.body], 0, 0)  # type: ignore[arg-type]
        return updated_node.with_changes(body=block.statements)

    def leave_EmptyLine(self, original_node: cst.EmptyLine, updated_node: cst.EmptyLine) -> cst.EmptyLine:
        return updated_node.with_changes(indent=updated_node.comment is not None)

    def leave_SimpleStatementLine(
        self, original_node: cst.SimpleStatementLine, updated_node: cst.SimpleStatementLine
    ) -> Statement:
        match original_node.body:
            case [cst.Expr(value=cst.Name(value=hole))] if hole.startswith(HOLE):
                holes = self._editor.holes
                if isinstance(statement := holes[hole], Statement):
                    indent = self._indent + self._editor.unit * self._depth
                    moved = layout.moved_statement(self._editor.edited(statement), holes.indent_of(statement), indent)
                    own = 0 if layout.is_import(moved) and not self._depth else layout.count_blank(moved.leading_lines)
                    return layout.with_blank_lines(moved, max(own, len(original_node.leading_lines)))
                raise Declined("the code is written in a way that cannot be edited")
        return updated_node

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.BaseExpression:
        holes = self._editor.holes
        if not original_node.value.startswith(HOLE):
            return updated_node
        if not isinstance(node := holes[original_node.value], cst.BaseExpression):
            return updated_node
        expression = layout.shifted(self._editor.edited(node), holes.continuation_indent_of(node), "")
        if original_node.lpar and not expression.lpar:
            return expression.with_changes(lpar=original_node.lpar, rpar=original_node.rpar)
        return layout.hanging(expression, self._editor.unit)

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        match updated_node.args:
            case [cst.Arg(value=cst.GeneratorExp() as generator) as only]:  # The call's brackets will do for it.
                return updated_node.with_changes(
                    args=[only.with_changes(value=generator.with_changes(lpar=(), rpar=()))]
                )
        return updated_node
