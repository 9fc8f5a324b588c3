"""Set-up that a library keeps for the whole process: logging, and whatever the catalogue names."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import partial

from ...index.origins import LOGGER
from .. import assumptions
from ..facts import Boundary, StaleRead
from ..state.alternatives import boolean, constants, strings, union
from ..state.arguments import Arguments
from ..state.machine import Intrinsic, Machine, Phase
from ..state.places import LibraryState, Slot
from ..state.values import ANYTHING, NONE, REST, TRUE, Class, Const, Instance, Library, Value, Values, Write
from .global_writes import GlobalWrites

_LEVELS = {"debug": 10, "info": 20, "warning": 30, "error": 40, "exception": 40, "critical": 50}
_LEVEL, _HANDLER, _RECORD = (LibraryState("log", part) for part in ("level", "handler", "record"))
"""The keys of the first two are the names of loggers, and those of the last a name and a level."""
_HANDLER_LEVEL = LibraryState("log", "level of some handler")
_ROOT, _UNKNOWN_NAME = "", "?"


def record_store(vm: Machine, owner: Instance | Class, name: str) -> None:
    if name == "handlers" and is_logger(owner):
        _add_handler(vm, Arguments([(owner,)]))


def is_logger(value: Value) -> bool:
    return isinstance(value, Instance) and value.cls == Library(LOGGER)


def lost_records(writes: GlobalWrites, boundary: Boundary, lost: dict[Slot, Write]) -> Iterator[StaleRead]:
    """After a worker has run: the first record that only the parent's set-up would have let through."""
    by_import, by_worker = _loggers_set_up(writes.by_import), _loggers_set_up(writes.by_worker)
    for (place, key), site in writes.worker_reads.items():
        if place == _RECORD and isinstance(key, tuple):
            name, level = key
            loggers = _lineage(name)
            if _may_be_among(loggers, by_worker):
                continue
            if not _may_be_among(loggers, by_import):
                write, has_file = _write_that_shows(lost, loggers, level), _file_handler(lost, loggers) is not None
            else:
                write, has_file = _lower_level(writes.by_import, lost, loggers, level), False
            if write:
                yield StaleRead(boundary, "logging", write.site, site, True, "log", "handle" if has_file else "")
                return


def _loggers_set_up(slots: Iterable[Slot]) -> set[Hashable]:
    return {name for place, name in slots if place in (_LEVEL, _HANDLER)}


def _may_be_among(loggers: list[str], names: set[Hashable]) -> bool:
    return not names.isdisjoint((*loggers, _UNKNOWN_NAME)) or (bool(names) and _UNKNOWN_NAME in loggers)


def _write_that_shows(lost: dict[Slot, Write], loggers: list[str], level: int) -> Write | None:
    if level >= _LEVELS["warning"]:  # Without a handler it still goes to standard error, but to no file.
        return _file_handler(lost, loggers)
    threshold = next((lost[_LEVEL, name] for name in loggers if (_LEVEL, name) in lost), None)
    has_a_handler = any((_HANDLER, name) in lost for name in loggers)
    return threshold if threshold and has_a_handler and _lets_through(threshold, level) else None


def _lower_level(
    by_import: dict[Slot, list[Write]], lost: dict[Slot, Write], loggers: list[str], level: int
) -> Write | None:
    """Each import sets the log up, and then the parent asks for more, as for `--verbose`."""
    is_unclear = _UNKNOWN_NAME in (*loggers, *_loggers_set_up(by_import)) or (_HANDLER_LEVEL, _ROOT) in by_import
    if is_unclear or not any((_HANDLER, name) in by_import for name in loggers):
        return None
    slots = [(_LEVEL, name) for name in loggers]
    in_parent = next((lost.get(slot) for slot in slots if slot in lost or slot in by_import), None)
    in_worker = next((by_import[slot] for slot in slots if slot in by_import), [])
    least = [each for write in in_worker for each in _levels_of(write)] or [_LEVELS["warning"]]
    is_held_back = all(each is not None and each > level for each in least)
    return in_parent if in_parent and is_held_back and _lets_through(in_parent, level) else None


def _lets_through(threshold: Write, level: int) -> bool:
    return any(least and least <= level for least in _levels_of(threshold))


def _levels_of(threshold: Write) -> Iterator[int | None]:
    for value in threshold.values:
        level = _LEVELS.get(str(value.value).lower(), value.value) if isinstance(value, Const) else None
        yield level if isinstance(level, int) else None


def _file_handler(lost: dict[Slot, Write], loggers: list[str]) -> Write | None:
    handlers = (lost.get((_HANDLER, name)) for name in loggers)
    return next((handler for handler in handlers if handler and handler.values == TRUE), None)


def _lineage(name: str) -> list[str]:
    """The logger, and those that its records pass through."""
    parts = name.split(".")
    return [".".join(parts[:end]) for end in range(len(parts), -1, -1)]


def _names(vm: Machine, loggers: Values) -> list[str]:
    given = union(
        *(logger.arguments.get("name", ANYTHING) if isinstance(logger, Instance) else (logger,) for logger in loggers)
    )
    names = [str(value.value or _ROOT) if isinstance(value, Const) else _UNKNOWN_NAME for value in given]
    return ["__main__" if name == vm.main.name else name for name in names]


def _set_level(vm: Machine, arguments: Arguments) -> Values:
    if (level := arguments.get(1, "level", NONE)) != NONE:
        vm.observer.required(level if not vm.is_child else ())
        for name in _names(vm, arguments.get(0)):
            vm.observer.wrote_global(_LEVEL, name, level)
    return NONE


def _set_handler_level(vm: Machine, _arguments: Arguments) -> Values:
    if vm.is_repeated_by_workers:
        vm.observer.wrote_global(_HANDLER_LEVEL, _ROOT, ANYTHING)
    return NONE


def _add_handler(vm: Machine, arguments: Arguments) -> Values:
    """The write says whether the handler writes to a file."""
    kinds = [value.class_name for value in arguments.get(1) if isinstance(value, Instance)]
    if kinds != ["NullHandler"]:
        vm.parent_has_a_log |= not vm.is_child
        for name in _names(vm, arguments.get(0)):
            vm.observer.wrote_global(_HANDLER, name, boolean(any(kind.endswith("FileHandler") for kind in kinds)))
    return NONE


def _log(level: int, has_receiver: bool, vm: Machine, arguments: Arguments) -> Values:
    if vm.phase is Phase.WORKER and (level >= _LEVELS["warning"] or not assumptions.losses.is_after_a_miss(vm.frame)):
        for name in _names(vm, arguments.get(0) if has_receiver else NONE):
            vm.observer.read_global(_RECORD, (name, level))
    return NONE


def _set_up(vm: Machine, arguments: Arguments) -> Values:
    fix = arguments.keyword("loader_fix") or TRUE
    for what in strings(arguments.get(0)):
        for key in arguments.get(1, default=NONE):
            vm.observer.wrote_global(LibraryState("set-up", what), key.value if isinstance(key, Const) else REST, fix)
    return NONE


def _must_precede(vm: Machine, arguments: Arguments) -> Values:
    what, *names = strings(sum(arguments.positional, ())) or [""]
    vm.imports.set_up_first.update(dict.fromkeys(names, what))
    return NONE


def _rely_on(vm: Machine, arguments: Arguments) -> Values:
    if any(handler.catches.intersection(strings(arguments.keyword("error"))) for handler in vm.handlers):
        return NONE
    for what in strings(arguments.get(0)):
        for key in constants(arguments.get(1, default=NONE)) or ():
            vm.observer.read_global(LibraryState("set-up", what), key)
    return NONE


INTRINSICS: dict[str, Intrinsic] = {
    "spawnsafe.set_up": _set_up,
    "spawnsafe.must_precede": _must_precede,
    "spawnsafe.rely_on": _rely_on,
    f"{LOGGER}.setLevel": _set_level,
    "logging._set_handler_level": _set_handler_level,
    f"{LOGGER}.addHandler": _add_handler,
    **{f"{LOGGER}.{name}": partial(_log, level, True) for name, level in _LEVELS.items()},
    **{f"logging.{name}": partial(_log, level, False) for name, level in _LEVELS.items()},
}
