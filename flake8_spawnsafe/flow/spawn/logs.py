"""Logging: which levels and handlers each process sets, and which of a worker's records are lost for that."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from ...index.origins import LOGGER
from ...syntax import last_name
from .. import assumptions
from ..facts import Boundary, Site, StaleRead
from ..state.alternatives import union
from ..state.arguments import Arguments
from ..state.machine import Intrinsic, Machine, Phase
from ..state.places import LibraryState, Slot
from ..state.values import ANYTHING, NONE, Class, Const, Instance, Library, Value, Values, Write
from .global_writes import GlobalWrites

_LEVELS = {"debug": 10, "info": 20, "warning": 30, "error": 40, "exception": 40, "critical": 50}
_DEFAULT_LEVEL = _LEVELS["warning"]
_LEVEL, _HANDLER, _RECORD = (LibraryState("log", part) for part in ("level", "handler", "record"))
"""Their keys are the name of a logger, a `_Handling` and a `_Record`."""
_ROOT, _UNKNOWN_NAME = "", "?"


class _Handling(NamedTuple):
    """A logger may get several handlers, each in a place of its own."""

    logger: str
    added: Site


class _Record(NamedTuple):
    logger: str
    level: int

    @property
    def loggers(self) -> list[str]:
        """Those that it passes through, its own first."""
        parts = self.logger.split(".")
        return [".".join(parts[:end]) for end in range(len(parts), -1, -1)]


def record_store(vm: Machine, owner: Instance | Class, name: str, values: Values) -> None:
    if name == "handlers" and is_logger(owner):
        _add_handler(vm, Arguments([(owner,)]))
    elif name == "level" and is_logger(owner):
        _set_level(vm, Arguments([(owner,), values]))


def is_logger(value: Value) -> bool:
    return isinstance(value, Instance) and value.cls == Library(LOGGER)


def lost_records(writes: GlobalWrites, boundary: Boundary, lost: dict[Slot, Write]) -> Iterator[StaleRead]:
    """After a worker has run: the first record that only the parent's set-up would have let through."""
    by_import, by_worker = _loggers_set_up(writes.by_import), _loggers_set_up(writes.by_worker)
    for (_, record), site in writes.worker_reads.items():
        if not isinstance(record, _Record) or _may_pass_one_of(by_worker, record):
            continue
        if _may_pass_one_of(by_import, record):
            write, to_file = _lower_level(writes.by_import, lost, record), None
        else:
            to_file = next((write for write, handler in _handlers(lost.items(), record) if _is_a_file(handler)), None)
            # Without a handler a warning still goes to standard error, but to no file.
            write = to_file if record.level >= _DEFAULT_LEVEL else _level_that_shows(lost, record)
        if write:
            yield StaleRead(boundary, "logging", write.site, site, True, "log", "handle" if to_file else "")
            return


def _loggers_set_up(slots: Iterable[Slot]) -> set[Hashable]:
    return {key.logger if isinstance(key, _Handling) else key for place, key in slots if place in (_LEVEL, _HANDLER)}


def _may_pass_one_of(loggers: set[Hashable], record: _Record) -> bool:
    if record.logger == _UNKNOWN_NAME:
        return bool(loggers)
    return not loggers.isdisjoint((*record.loggers, _UNKNOWN_NAME))


def _handlers(writes: Iterable[tuple[Slot, Write]], record: _Record) -> Iterator[tuple[Write, Value]]:
    """Those that the record comes to, and whose own level is not seen to hold it back."""
    for (_, key), write in writes:
        if isinstance(key, _Handling) and key.logger in record.loggers:
            for handler in write.values:
                if not _holds_back(handler.arguments.get("level", ()) if isinstance(handler, Instance) else (), record):
                    yield write, handler


def _is_a_file(handler: Value) -> bool:
    return isinstance(handler, Instance) and handler.class_name.endswith("FileHandler")


def _level_that_shows(lost: dict[Slot, Write], record: _Record) -> Write | None:
    level = next((lost[_LEVEL, name] for name in record.loggers if (_LEVEL, name) in lost), None)
    return level if level and _lets_through(level.values, record) and any(_handlers(lost.items(), record)) else None


def _lower_level(by_import: dict[Slot, list[Write]], lost: dict[Slot, Write], record: _Record) -> Write | None:
    """Each import sets the log up, and then the parent asks for more, as for `--verbose`."""
    slots = [(_LEVEL, name) for name in record.loggers]
    in_parent = next((lost.get(slot) for slot in slots if slot in lost or slot in by_import), None)
    if in_parent is None or not _lets_through(in_parent.values, record) or _does_nothing_again(in_parent.site.node):
        return None
    if _UNKNOWN_NAME in (record.logger, *_loggers_set_up(by_import)):
        return None
    in_worker = union(*(write.values for write in next((by_import[slot] for slot in slots if slot in by_import), ())))
    is_held_back = _holds_back(in_worker, record) if in_worker else record.level < _DEFAULT_LEVEL
    handlers = _handlers(((slot, write) for slot, writes in by_import.items() for write in writes), record)
    return in_parent if is_held_back and any(_is_sure_to_show(handler) for _, handler in handlers) else None


def _does_nothing_again(call: ast.AST) -> bool:
    is_basic = isinstance(call, ast.Call) and last_name(call.func) == "basicConfig"
    return is_basic and all(keyword.arg != "force" for keyword in getattr(call, "keywords", ()))


def _is_sure_to_show(handler: Value) -> bool:
    return isinstance(handler, Instance) and None not in map(_as_level, handler.arguments.get("level", ()))


def _lets_through(levels: Values, record: _Record) -> bool:
    """On some path. Level zero leaves the choice to the logger above."""
    return any(level and level <= record.level for level in map(_as_level, levels))


def _holds_back(levels: Values, record: _Record) -> bool:
    """On every path."""
    return bool(levels) and all(level and level > record.level for level in map(_as_level, levels))


def _as_level(value: Value) -> int | None:
    level = _LEVELS.get(str(value.value).lower(), value.value) if isinstance(value, Const) else None
    return level if isinstance(level, int) else None


def _names(vm: Machine, loggers: Values) -> list[str]:
    given = union(
        *(logger.arguments.get("name", ANYTHING) if isinstance(logger, Instance) else (logger,) for logger in loggers)
    )
    names = [str(value.value or _ROOT) if isinstance(value, Const) else _UNKNOWN_NAME for value in given]
    return ["__main__" if name == vm.main.name else name for name in names]


def _set_level(vm: Machine, arguments: Arguments) -> Values:
    if (level := arguments.get(1, "level", NONE)) != NONE:
        if not vm.is_child:
            vm.observer.required(level)
        for name in _names(vm, arguments.get(0)):
            vm.observer.wrote_global(_LEVEL, name, level)
    return NONE


def _set_level_of_handler(vm: Machine, arguments: Arguments) -> Values:
    """It is kept outside the heap, since the parent's writes are undone before a worker runs."""
    for handler in arguments.get(0):
        if isinstance(handler, Instance):
            earlier = handler.arguments.get("level", ()) if vm.undecided else ()
            handler.arguments = {**handler.arguments, "level": union(earlier, arguments.get(1, default=ANYTHING))}
    return NONE


def _add_handler(vm: Machine, arguments: Arguments) -> Values:
    handlers = arguments.get(1, default=ANYTHING)
    if [value.class_name for value in handlers if isinstance(value, Instance)] != ["NullHandler"]:
        vm.parent_has_a_log |= not vm.is_child
        for name in _names(vm, arguments.get(0)):
            vm.observer.wrote_global(_HANDLER, _Handling(name, vm.site()), handlers)
    return NONE


def _log(level: int, has_receiver: bool, vm: Machine, arguments: Arguments) -> Values:
    if vm.phase is Phase.WORKER and (level >= _DEFAULT_LEVEL or not assumptions.losses.is_after_a_miss(vm.frame)):
        for name in _names(vm, arguments.get(0) if has_receiver else NONE):
            vm.observer.read_global(_RECORD, _Record(name, level))
    return NONE


INTRINSICS: dict[str, Intrinsic] = {
    f"{LOGGER}.setLevel": _set_level,
    f"{LOGGER}.addHandler": _add_handler,
    "logging._set_level_of_handler": _set_level_of_handler,
    **{f"{LOGGER}.{name}": partial(_log, level, True) for name, level in _LEVELS.items()},
    **{f"logging.{name}": partial(_log, level, False) for name, level in _LEVELS.items()},
}
