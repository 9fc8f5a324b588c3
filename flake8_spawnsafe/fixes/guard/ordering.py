"""Which of a script's statements can go up past its work without either noticing."""

from __future__ import annotations

import ast
import sys

from ..tree.imports import is_star_import, package_of
from ..tree.syntax import Definition, Import
from .script import Script, TopStatement

_Steps = list[TopStatement]


def rising(script: Script, steps: _Steps, work: set[TopStatement]) -> tuple[_Steps, _Steps]:
    """Those that go above the first guard, and the rest."""
    risen: _Steps = []
    rest: _Steps = []
    for step in steps:
        can_rise = step not in work and all(_can_pass(script, step, passed, steps[0]) for passed in rest)
        (risen if can_rise else rest).append(step)
    return risen, rest


def _can_pass(script: Script, step: TopStatement, earlier: TopStatement, first: TopStatement) -> bool:
    if is_star_import(step.first) or is_star_import(earlier.first) or _depends(script, step, earlier):
        return False
    if _depends(script, earlier, step) or step.binds & earlier.binds:
        return False
    if step.only_imports:  # Another import may print.
        return _loads_nothing_new(script, step, first) or earlier.is_inert
    if _is_a_remark(earlier):
        return not step.uses("setting") or not earlier.reads
    is_unaffected = isinstance(step.first, Definition) or not earlier.uses("setting", "inherited", "reading")
    return is_unaffected and step.does_only("pure") and not any(name[:4] == "sys." for _, name in step.library_names)


def _depends(script: Script, step: TopStatement, other: TopStatement) -> bool:
    return any(other in script.setters(variable) for variable in step.reads)


def _is_a_remark(step: TopStatement) -> bool:
    """It computes, and at most prints."""
    calls = [node for node in step.nodes if isinstance(node, ast.Call)]
    prints = [node for node, name in step.library_names if name == "builtins.print"]
    is_to_the_screen = not any(call.keywords and call.keywords[0].arg == "file" for call in calls)
    return step.is_inert or (is_to_the_screen and isinstance(step.first, ast.Expr) and len(calls) == len(prints) > 0)


def _loads_nothing_new(script: Script, step: TopStatement, first: TopStatement) -> bool:
    """Importing anything else may depend on what the work has set, written or installed."""
    above = (one.first for one in script.steps[: first.index] if isinstance(one.first, Import))
    loaded = {*sys.stdlib_module_names, *map(package_of, above)}
    packages = [package_of(node) for node in step.own_nodes if isinstance(node, Import)]
    return all(one in loaded and not script.workspace.is_own(one or ".", script.module) for one in packages)
