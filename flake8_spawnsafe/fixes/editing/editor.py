"""Applying a plan's edits to the text of a file."""

from __future__ import annotations

import ast
import difflib
import io
import re
import tokenize
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TypeVar

import libcst as cst

from ..plans import AddKeywords, Declined, Decorate, Edit, Insert, Redefine, Remove, Replace, kept
from . import calls, layout, names, signatures
from .block import Block
from .filler import Filler
from .holes import NOT_EDITABLE, Holes
from .layout import Statement

_Edit = TypeVar("_Edit", bound=Edit)
_TEMPLATE_INDENT = "    "


def apply(text: str, edits: Sequence[Edit]) -> str:
    """`text` has its own line ends, and keeps them. Raises Declined."""
    try:
        tree = cst.parse_module(text)
        if tree.code.splitlines() != text.splitlines():
            raise Declined("the file's layout cannot be kept as it is")
        result = _Editor(layout.with_header_split(tree), edits).result()
        with warnings.catch_warnings(action="ignore"):
            compile(result, "rewritten", "exec", dont_inherit=True)
    except (cst.ParserSyntaxError, cst.CSTValidationError, SyntaxError, RecursionError):
        raise Declined(NOT_EDITABLE) from None
    if lost := list(_comments(text) - _comments(result)):
        raise Declined(f"the comment `{lost[0]}` would be lost; put it on a line of its own, above the statement")
    if unbound := sorted(names.newly_unbound(text, result)):
        raise Declined(f"`{unbound[0]}` would no longer be defined where it is used")
    return _with_old_line_ends(text, result)


def _with_old_line_ends(old: str, new: str) -> str:
    """libcst writes some line ends in the file's usual form, which shows where the file mixes two."""
    if len(set(re.findall(r"\r\n?|\n", old))) < 2:
        return new
    before, after = (io.StringIO(text, newline="").readlines() for text in (old, new))
    bare_before, bare_after = ([line.rstrip("\r\n") for line in lines] for lines in (before, after))
    for first, second, size in difflib.SequenceMatcher(
        None, bare_before, bare_after, autojunk=False
    ).get_matching_blocks():
        for offset in range(size):
            if before[first + offset].endswith(("\r", "\n")):
                after[second + offset] = before[first + offset]
    return "".join(after)


def _comments(text: str) -> Counter[str]:
    tokens = tokenize.generate_tokens(io.StringIO(text, newline=None).readline)
    return Counter(token.string for token in tokens if token.type == tokenize.COMMENT)


class _Editor(cst.CSTTransformer):
    def __init__(self, tree: cst.Module, edits: Sequence[Edit]) -> None:
        self._holes = Holes(tree)
        self._unit = tree.default_indent
        self._tree = tree
        self._edits: defaultdict[cst.CSTNode, list[Edit]] = defaultdict(list)
        for edit in edits:
            self._edits[self._holes[kept(edit.node)]].append(edit)
        self._new_lines = {
            line.strip() for edit in edits if isinstance(edit, Insert | Replace) for line in edit.code.split("\n")
        }
        self._being_kept: set[cst.CSTNode] = set()

    def result(self) -> str:
        return self._tree.visit(self).code

    def _edited(self, node: cst.CSTNode) -> cst.CSTNode:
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
        if isinstance(original_node, cst.FormattedStringExpression) and original_node.equal:
            if not updated_node.deep_equals(original_node):
                raise Declined("an f-string prints that code as it is written, and would print something else")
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
        elif isinstance(updated_node, cst.Call) and (extensions := self._of_kind(original_node, AddKeywords)):
            return calls.with_keywords(updated_node, [one for edit in extensions for one in edit.keywords])
        elif isinstance(updated_node, cst.BaseExpression) and original_node not in self._being_kept:
            for edit in self._of_kind(original_node, Replace):
                template = layout.shifted(cst.parse_expression(edit.code), _TEMPLATE_INDENT, self._unit)
                filled = template.visit(Filler(self._holes, self._edited, self._unit, ""))
                assert isinstance(filled, cst.BaseExpression)
                return layout.shifted(filled, "", self._holes.continuation_indent_of(original_node))
        return updated_node

    def _of_kind(self, node: cst.CSTNode, kind: type[_Edit]) -> list[_Edit]:
        return [edit for edit in self._edits.get(node, ()) if isinstance(edit, kind)]

    def _block(self, pairs: Sequence[tuple[cst.CSTNode, cst.CSTNode]], at_top_level: bool) -> list[Statement]:
        block = Block(at_top_level)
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

    def _add_statement(self, block: Block, original: cst.CSTNode, statement: Statement) -> None:
        replacements, removals = self._of_kind(original, Replace), self._of_kind(original, Remove)
        if not replacements and not removals:
            block.add_old(statement)
            return
        node = self._edits[original][0].node
        assert isinstance(node, ast.stmt)
        has_moved = kept(node) in self._new_lines
        if not has_moved or replacements:
            block.leave_gap(layout.count_blank(statement.leading_lines))
        block.leave_gap(0)  # The next statement has a new neighbour in any case.
        if not has_moved:
            block.comments += layout.comments_above(statement)
            if isinstance(statement, cst.SimpleStatementLine) and statement.trailing_whitespace.comment:
                block.comments.append(cst.EmptyLine(comment=statement.trailing_whitespace.comment))
        for edit in replacements:
            block.add_new(*self._statements(edit.code, original))

    def _statements(self, code: str, anchor: cst.CSTNode) -> tuple[Sequence[Statement], int, int]:
        """The statements, and the blank lines that the code asks for before and after them."""
        template = cst.parse_module(code.strip("\n") + "\n")
        template = layout.shifted(template, _TEMPLATE_INDENT, self._unit)
        first = template.body[0].with_changes(leading_lines=template.header)
        filled = template.with_changes(body=[first, *template.body[1:]]).visit(
            Filler(self._holes, self._edited, self._unit, self._holes.indent_of(anchor))
        )
        return filled.body, int(code.startswith("\n")), int(code.endswith("\n\n"))
