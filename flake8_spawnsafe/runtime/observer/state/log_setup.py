"""Notices a record of the user's that goes elsewhere than it would have gone under the parent's log set-up."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from .. import patching, places
from ..records import Problem

_Logger = tuple[int, list[tuple[str, int]], bool, bool]
"""Its level, where each handler writes and from what level, whether it propagates, and whether it is disabled."""
_SetUp = tuple[dict[str, _Logger], int]
"""The loggers by name, and the level that `logging.disable` was given."""

_HINT = "set logging up in a function, and call that in each worker too, with initializer= or at the top of its target"
_WARNING = 30
# These give the root logger a handler if it has none, which is no set-up of the user's.
_IMPLICIT = {f"logging.{name}" for name in ("debug", "info", "warning", "error", "critical", "log")}

# The user's last line that changed each logger, other than by an import, which the worker repeats.
_changed_at: dict[str, list[str]] = {}


def install(logging: Any) -> None:
    for method in ("setLevel", "addHandler", "removeHandler"):
        patching.watch(logging, f"Logger.{method}", before=lambda logger, *_: _note_change(logger.name))
    patching.watch(logging, "disable", before=lambda *_: _note_change("root"))


def _note_change(name: str) -> None:
    stack = places.current_stack()
    if any(places.name_of(frame) in _IMPLICIT for frame, _ in stack):
        return
    frames = places.users_frames(stack)
    scripts = [frame.f_globals["__name__"] for frame, _ in frames if frame.f_code.co_name == "<module>"]
    if frames and set(scripts) <= {"__main__"}:
        _changed_at[places.as_in_parent(name)] = places.cite_stack("set up", frames)[:1]


def outline() -> tuple[_SetUp, dict[str, list[str]]] | None:
    return (_set_up(), _changed_at) if "logging" in sys.modules else None


def compare(in_parent: tuple[_SetUp, dict[str, list[str]]] | None, report: Callable[[Problem], None]) -> None:
    if not in_parent or not in_parent[1]:
        return
    import logging

    theirs, set_up_at = in_parent
    seen = set()

    def check(logger: Any, level: int) -> None:
        caller: Any = sys._getframe(1)
        while caller.f_globals.get("__name__") in ("logging", patching.__name__):
            caller = caller.f_back
        file, name = caller.f_code.co_filename, places.as_in_parent(logger.name)
        if (name, level) in seen or not places.is_users(file) or caller.f_code.co_name == "<module>":
            return
        seen.add((name, level))
        lineage = _lineage(name)
        causes = [set_up_at[known] for known in lineage if known in set_up_at]
        if not causes or any(known in _changed_at for known in lineage):  # The worker has a set-up of its own.
            return
        wanted, actual = _destinations(theirs, name, level), _destinations(_set_up(), name, level)
        if wanted - actual or (actual and not wanted):
            outcome = "is lost" if not actual else "goes elsewhere" if wanted else "is not silenced"
            text = (
                f"logging was set up in the parent only, so a record of level {logging.getLevelName(level)} {outcome}"
            )
            report(Problem("SPN403", text, [f"logged at {file}:{caller.f_lineno}", *causes[0]], _HINT))

    patching.watch(logging, "Logger.isEnabledFor", before=check)


def _set_up() -> _SetUp:
    logging = sys.modules["logging"]
    loggers = {}
    for logger in (logging.root, *logging.root.manager.loggerDict.copy().values()):
        if isinstance(logger, logging.Logger):
            handlers = [(_destination(handler), int(handler.level)) for handler in logger.handlers]
            state = int(logger.level), handlers, bool(logger.propagate), bool(logger.disabled)
            name = places.as_in_parent(logger.name)
            # A worker has a logger named `__main__` too if the program spells that name out.
            if name not in loggers or state != (0, [], True, False):
                loggers[name] = state
    return loggers, int(logging.root.manager.disable)


def _destination(handler: Any) -> str:
    """Empty if a forked worker's record would not have left the process either."""
    kind = type(handler)
    if kind.__name__ == "NullHandler" or kind.__module__.startswith(("_pytest", "unittest")):
        return ""
    if file := getattr(handler, "baseFilename", ""):
        return str(file)
    stream = getattr(handler, "stream", None)
    if stream is None:
        return str(kind.__name__)
    return "stderr" if stream is sys.stderr else "stdout" if stream is sys.stdout else str(getattr(stream, "name", ""))


def _lineage(name: str) -> list[str]:
    words = [] if name == "root" else name.split(".")
    return [".".join(words[:end]) for end in range(len(words), 0, -1)] + ["root"]


def _destinations(set_up: _SetUp, name: str, level: int) -> set[str]:
    loggers, disabled_up_to = set_up
    lineage = [loggers[known] for known in _lineage(name) if known in loggers]
    least = next((own_level for own_level, *_ in lineage if own_level), 0)
    if level < least or level <= disabled_up_to or (name in loggers and loggers[name][3]):
        return set()
    handlers = []
    for _, own_handlers, propagates, _ in lineage:
        handlers += own_handlers
        if not propagates:
            break
    return {destination for destination, least in handlers or [("stderr", _WARNING)] if destination and level >= least}
