"""Set-up that a library keeps for the whole process: logging, and whatever the catalogue names."""

from __future__ import annotations

from collections.abc import Iterator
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
_ROOT, _UNKNOWN_NAME = "", "?"


def record_store(vm: Machine, owner: Instance | Class, name: str) -> None:
    if name == "handlers" and is_logger(owner):
        _add_handler(vm, Arguments([(owner,)]))


def is_logger(value: Value) -> bool:
    return isinstance(value, Instance) and value.cls == Library(LOGGER)


def lost_records(writes: GlobalWrites, boundary: Boundary, lost: dict[Slot, Write]) -> Iterator[StaleRead]:
    """After a worker has run: the first record that only the parent's set-up would have let through."""
    repeated = {name for place, name in (*writes.by_import, *writes.by_worker) if place in (_LEVEL, _HANDLER)}
    for (place, key), site in writes.worker_reads.items() if _UNKNOWN_NAME not in repeated else ():
        if place == _RECORD and isinstance(key, tuple):
            name, level = key
            chain_of_loggers = _lineage(name)
            if repeated.isdisjoint(chain_of_loggers) and not (repeated and name == _UNKNOWN_NAME):
                if write := _write_that_shows(lost, chain_of_loggers, level):
                    has_file = _file_handler(lost, chain_of_loggers) is not None
                    yield StaleRead(boundary, "logging", write.site, site, True, "log", "handle" if has_file else "")
                    return


def _write_that_shows(lost: dict[Slot, Write], loggers: list[str], level: int) -> Write | None:
    has_a_handler = any((_HANDLER, name) in lost for name in loggers)
    threshold = next((lost[_LEVEL, name] for name in loggers if (_LEVEL, name) in lost), None)
    if level >= _LEVELS["warning"]:  # Without a handler it still goes to standard error, but to no file.
        return _file_handler(lost, loggers)
    levels = (
        (_LEVELS.get(str(v.value).lower(), v.value) for v in threshold.values if isinstance(v, Const))
        if threshold
        else ()
    )
    is_low_enough = any(isinstance(least, int) and 0 < least <= level for least in levels)
    return threshold if has_a_handler and is_low_enough else None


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
    f"{LOGGER}.addHandler": _add_handler,
    **{f"{LOGGER}.{name}": partial(_log, level, True) for name, level in _LEVELS.items()},
    **{f"logging.{name}": partial(_log, level, False) for name, level in _LEVELS.items()},
}
