"""Where a file picks by a computed name from a module that is too large for the gate to consider all its functions."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from .. import limits
from ..findings import Gap, Location
from ..project.sources import Source
from ..syntax import dotted, find
from .gate import WORKERS
from .survey import Survey

_PICKERS = ("getattr", "__dict__", "vars")


def picked_functions(survey: Survey, source: Source) -> Iterator[Gap]:
    """A file that leads to workers anyway is interpreted, and the interpreter has its own limit on names."""
    may_pick = any(word in source.text for word in _PICKERS)  # A walk costs more than all else in most files.
    if not may_pick or source.tree is None:
        return
    for node in find(source.tree, ast.expr):
        owner = _picked_from(node)
        # The gate comes last, since here it searches all imported code, however much there is.
        if owner and survey.references.is_large_module(source, owner) and not survey.gate.of_file(source) & WORKERS:
            reason = (
                f"the search for workers hit the limit of {limits.PICKED_FUNCTIONS:,} names to pick from, "
                f"and left out the functions of {owner}"
            )
            yield Gap(Location(source.path, node.lineno, 1, node.lineno, 1), "limit", reason)


def _picked_from(node: ast.expr) -> str:
    match node:
        case ast.Call(ast.Name("getattr"), [owner, key, *_]) | ast.Subscript(
            ast.Attribute(owner, "__dict__") | ast.Call(ast.Name("vars"), [owner]), key
        ) if not isinstance(key, ast.Constant):
            return dotted(owner)
    return ""
