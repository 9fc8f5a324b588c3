"""Syntax trees. They take most of the memory, and of an imported file a check needs only a few functions."""

from __future__ import annotations

import ast
import warnings
from functools import cached_property

from ..syntax import find
from .lines import Lines


def parse(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


class FunctionDef(ast.FunctionDef):
    """One whose body has been dropped, and is parsed again if it is needed.

    It keeps its base's name, by which `ast.unparse` and visitors tell what a node is.
    """

    lines_of_file: Lines

    @cached_property
    def body(self) -> list[ast.stmt]:  # type: ignore[override]
        text = self.lines_of_file.span(self.lineno, self.end_lineno)
        is_indented = text[: self.col_offset].endswith((" ", "\t"))  # A form feed is no indentation.
        # Each line keeps its number and columns, and a last backslash has a line to go on to.
        padded = ("if True:" if is_indented else "") + "\n" * (self.lineno - 1) + text + "\n\n"
        return next(find(parse(padded), ast.FunctionDef)).body


def drop_bodies(block: list[ast.stmt], lines: Lines) -> None:
    for statement in block:
        if isinstance(statement, ast.ClassDef):
            drop_bodies(statement.body, lines)
        elif isinstance(statement, ast.FunctionDef):
            del statement.body
            statement.__class__ = FunctionDef
            vars(statement)["lines_of_file"] = lines
