"""Puts a difference into words, with the line behind it. No value is ever shown: it may be a secret."""

from __future__ import annotations

import ast

from .. import syntax
from ..records import Problem
from . import values, writers
from .differences import Comparison, Difference
from .values import ABSENT, Label
from .writers import Writer

_ALTERNATIVES_SHOWN = 3
_MOVE_UP = "move that statement to module level, above the main guard"
_CHOOSE_ONCE = "make it once, under the main guard, and pass it to the workers"


def explain(difference: Difference, comparison: Comparison, read: ast.AST, read_at: list[str]) -> Problem | None:
    """None if nothing shows that the program meant the worker to have the parent's value."""
    ours, theirs = difference.our_label, comparison.their_label(difference)
    name = _spelled(difference, read)
    on_import, parent_only = writers.of_difference(difference, comparison)
    is_sure = any(writer.is_sure for writer in parent_only)
    set_at, made_at = _cite("set", parent_only), _cite("made", on_import or parent_only)

    if difference.module not in comparison.files:  # A library changes its own variables all the time.
        text = f"{name} was replaced in the parent only, so the worker uses the library's own"
        return Problem("SPN403", text, read_at + set_at) if is_sure else None
    if ours and ours == theirs:
        text = f"{name} is made anew as each worker imports the module, so it is shared with nobody"
        return Problem("SPN402", text, read_at + made_at)
    is_unstable = ours and theirs and _may_be_unstable(ours, theirs)
    if (
        is_unstable
        and not is_sure
        and not difference.is_remade
        and not (on_import and all(map(_is_literal, on_import)))
    ):
        text = f"{name} differs from the parent's: each process makes its own as it imports the module"
        return Problem("SPN402", text, read_at + made_at, _CHOOSE_ONCE)

    if ours and ours[0] == values.WHOLE and theirs and ours[1] == theirs[1]:
        has_evidence = bool(is_unstable) or (is_sure and not difference.is_remade)
    else:  # A worker that has a value may be meant to have its own, as with `IS_MAIN = __name__ == "__main__"`.
        is_lacking = not ours or ours[2] is None or difference.path[-1] == values.LENGTH
        has_evidence = is_lacking or difference.is_remade or bool(parent_only)
    is_undefined = difference.ours is ABSENT and (difference.path[-1][0] == "." or name.endswith("]"))
    sees = "does not have it" if is_undefined else "sees it as it was before"
    text = f"{name} was set in the parent only, so the worker {sees}"
    return Problem("SPN401", text, read_at + (set_at or made_at), _hint(theirs, parent_only)) if has_evidence else None


def explain_set_up(title: str, setters: tuple[str, ...], comparison: Comparison, read_at: list[str]) -> Problem | None:
    set_at = _cite("set", writers.of_set_up(setters, comparison))
    text = f"{title} was set up in the parent only, so the worker has the default"
    return Problem("SPN403", text, read_at + set_at) if set_at else None


def _may_be_unstable(ours: Label, theirs: Label) -> bool:
    """Whether it looks like the same expression with another result: random, or named after the time."""
    if ours[:2] != theirs[:2] or type(ours[2]) in (bool, type(None)):
        return False
    if ours[0] == values.WHOLE:  # Only its arrays count, since a library keeps its own accounts in the rest.
        return bool(ours[2][0] != theirs[2][0])
    return ours[1] not in ("definition", "datetime.datetime")


def _is_literal(writer: Writer) -> bool:
    value = getattr(writer.node.parent, "value", writer.node)
    return not any(isinstance(node, (ast.Call, ast.Name, ast.Set)) for node in ast.walk(value))


def _hint(theirs: Label | None, found: list[Writer]) -> str:
    node = found[0].node if found else None
    if isinstance(node, (ast.alias, ast.ClassDef, *syntax.FUNCTIONS)):
        return _MOVE_UP
    if theirs and theirs[0] == values.SHARED:
        return "pass it in Process(args=...), or with initializer= and initargs=; a task's arguments cannot carry it"
    if theirs and theirs[1].startswith("unittest.mock."):
        return "a mock does not reach a worker: pass the replacement as an argument, or patch again in initializer="
    return ""


def _spelled(difference: Difference, read: ast.AST) -> str:
    """A key is shown only if the source spells it out."""
    literals = [node.value for node in ast.walk(read) if isinstance(node, ast.Constant)]
    text = "" if difference.module == "__main__" else difference.module
    for how, key in difference.path:
        if how in ("[", "named") and key not in literals:
            break
        text += {".": f".{key}", "closure": f".{key}", "[": f"[{key!r}]", "()": "()"}.get(how, "")
    return text.lstrip(".")


def _cite(verb: str, found: list[Writer]) -> list[str]:
    lines = dict.fromkeys(f"{writer.file}:{syntax.line_of(writer.node)}" for writer in found)
    return [f"{'or' if index else verb} at {line}" for index, line in enumerate(lines)][:_ALTERNATIVES_SHOWN]
