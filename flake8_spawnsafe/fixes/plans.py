"""What a rewrite proposes.

The code in an edit is indented by four spaces from column 0, whatever its surroundings. Blank lines at its ends ask
for space around it, and `kept(node)` stands for a part of the user's own code.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass
from enum import StrEnum

HOLE = "_spawnsafe_kept_"


class Safety(StrEnum):
    SAFE = "safe"
    """It cannot change what the program does under fork."""
    UNSAFE = "unsafe"


class Declined(Exception):
    """The code is left alone. The message is the reason, for the user."""


@dataclass(frozen=True)
class Replace:
    node: ast.expr | ast.stmt
    code: str


@dataclass(frozen=True)
class Insert:
    node: ast.stmt
    code: str
    after: bool = False


@dataclass(frozen=True)
class Remove:
    """Its comments go to where the statement is kept, or else to the next one."""

    node: ast.stmt


@dataclass(frozen=True)
class Redefine:
    """Give a function another name and more parameters, each of which may have an annotation."""

    node: ast.FunctionDef | ast.AsyncFunctionDef
    name: str
    first: tuple[str, ...] = ()
    last: tuple[str, ...] = ()
    keyword_only: tuple[str, ...] = ()
    without_defaults: tuple[str, ...] = ()


@dataclass(frozen=True)
class Decorate:
    node: ast.FunctionDef | ast.AsyncFunctionDef
    code: str


@dataclass(frozen=True)
class AddKeywords:
    """To a call, whose layout and comments stay."""

    node: ast.Call
    keywords: tuple[str, ...]


Edit = Replace | Insert | Remove | Redefine | Decorate | AddKeywords


@dataclass(frozen=True)
class Plan:
    """Edits to one file."""

    summary: str
    edits: list[Edit]
    safety: Safety = Safety.UNSAFE
    path: str = ""
    """Empty for the file that holds the finding's cause."""
    newly_sent: tuple[str, ...] = ()
    """The variables whose values will be pickled, and were not before."""


def kept(node: ast.expr | ast.stmt) -> str:
    """A name that stands for the node as the user wrote it, with the plan's edits inside it made."""
    if isinstance(node, ast.stmt):
        return statement_hole(node.lineno, is_compound=hasattr(node, "body") or isinstance(node, ast.Match))
    if isinstance(node, ast.GeneratorExp):  # Its own span may take in the brackets of a call.
        return generator_hole(kept(node.elt))
    return expression_hole(node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0)


def statement_hole(line: int, is_compound: bool) -> str:
    return f"{HOLE}{'block' if is_compound else 'line'}_{line}"


def expression_hole(line: int, offset: int, end_line: int, end_offset: int) -> str:
    return f"{HOLE}{line}_{offset}_{end_line}_{end_offset}"


def generator_hole(element: str) -> str:
    return f"{element}_generator"
