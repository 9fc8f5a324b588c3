"""Finding, in libcst's tree, the nodes that a plan names by their place in the `ast`."""

from __future__ import annotations

import re
from collections.abc import Iterator

import libcst as cst
from libcst.metadata import CodePosition, CodeRange, MetadataWrapper, PositionProvider

from ..plans import Declined, expression_hole, generator_hole, statement_hole

NOT_EDITABLE = "the code is written in a way that cannot be edited"


class Holes:
    def __init__(self, tree: cst.Module) -> None:
        self._ranges = MetadataWrapper(tree, unsafe_skip_copy=True).resolve(PositionProvider)
        self._lines = re.split(r"\r\n?|\n", tree.code)
        self._nodes = {hole: node for node in self._ranges for hole in self._holes_of(node)}
        self._statement_lines = sorted(
            {self._ranges[node].start.line for node in self._ranges if isinstance(node, cst.BaseStatement)}
        )

    def __getitem__(self, hole: str) -> cst.CSTNode:
        if hole not in self._nodes:
            raise Declined(NOT_EDITABLE)
        return self._nodes[hole]

    def indent_of(self, node: cst.CSTNode) -> str:
        """That of the line on which the node begins."""
        return self._indent(self._ranges[node].start.line)

    def continuation_indent_of(self, node: cst.CSTNode) -> str:
        """How much further than its statement that line is indented."""
        line = self._ranges[node].start.line
        statement_line = max(first for first in self._statement_lines if first <= line)
        return self._indent(line).removeprefix(self._indent(statement_line))

    def _indent(self, line: int) -> str:
        text = self._lines[line - 1]
        return text[: len(text) - len(text.lstrip(" \t"))]

    def _holes_of(self, node: cst.CSTNode) -> Iterator[str]:
        span = self._ranges[node]
        if isinstance(node, cst.SimpleStatementLine | cst.SimpleStatementSuite):
            yield statement_hole(self._ranges[node.body[0]].start.line, is_compound=False)
        elif isinstance(node, cst.BaseCompoundStatement):
            yield statement_hole(span.start.line, is_compound=True)
        elif isinstance(node, cst.GeneratorExp):
            yield from map(generator_hole, self._holes_of(node.elt))
        elif isinstance(node, cst.BaseExpression):
            if isinstance(node, cst.Tuple) and node.lpar:  # To `ast`, these brackets are part of it.
                span = CodeRange(self._ranges[node.lpar[-1]].start, self._ranges[node.rpar[0]].end)
            yield expression_hole(*self._in_bytes(span.start), *self._in_bytes(span.end))

    def _in_bytes(self, position: CodePosition) -> tuple[int, int]:
        return position.line, len(self._lines[position.line - 1][: position.column].encode())
