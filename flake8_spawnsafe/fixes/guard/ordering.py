"""Which of a script's statements can go up past its work without either noticing."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator

from ..tree.imports import is_star_import, package_of
from ..tree.syntax import Definition, Import, called_method, closure
from .script import Script, TopStatement

_Steps = list[TopStatement]
_COMPUTING = ast.Call | ast.comprehension
_NOT_EVERYWHERE = {
    *("curses", "fcntl", "grp", "msvcrt", "nt", "posix", "pty", "pwd", "readline", "resource", "syslog", "termios"),
    *("tkinter", "tty", "winreg", "winsound"),
}
_CLOCKS = ("datetime.", "time.", "timeit.")
_PLATFORM = ("os.name", "platform.", "sys.platform", "sys.version")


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
    if step.only_imports:  # Another import may print, and any may be meant for some platforms only.
        return earlier.is_inert or (_loads_nothing_new(script, step, first) and not _mentions(earlier, *_PLATFORM))
    if _is_a_remark(earlier):  # It may see the change through an alias.
        changes_something = step.uses("setting") or any(step in script.changers(read) for read in step.reads)
        return not (earlier.reads and changes_something)
    may_be_timed = _mentions(earlier, *_CLOCKS) and any(isinstance(node, _COMPUTING) for node in step.own_nodes)
    is_affected = may_be_timed or earlier.uses("setting", "inherited", "reading")
    is_declared = isinstance(step.first, Definition) or (_is_a_constant(script, step) and not is_affected)
    return is_declared and step.does_only("pure") and not _mentions(step, "sys.")


def _is_a_constant(script: Script, step: TopStatement) -> bool:
    """It is computed from literals alone. Anything else may fail where the work would have stopped first."""

    def sources(one: TopStatement) -> Iterator[TopStatement]:
        return (setter for variable in one.reads for setter in script.setters(variable))

    return not any(map(_takes_input, closure([step], sources)))


def _takes_input(step: TopStatement) -> bool:
    has_options = any(called_method(node) in ("parse_args", "parse_known_args") for node in step.own_nodes)
    return not step.only_imports and (has_options or not (step.is_inert and step.does_only("pure")))


def _mentions(step: TopStatement, *prefixes: str) -> bool:
    return any(name.startswith(prefixes) for _, name in step.library_names)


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
    loaded = {*sys.stdlib_module_names - _NOT_EVERYWHERE, *map(package_of, above)}
    packages = [package_of(node) for node in step.own_nodes if isinstance(node, Import)]
    return all(one in loaded and not script.workspace.is_own(one or ".", script.module) for one in packages)
