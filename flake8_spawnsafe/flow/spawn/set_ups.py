"""Set-up that a library keeps for the whole process, as the catalogue names it."""

from __future__ import annotations

from ..state.alternatives import constants, strings
from ..state.arguments import Arguments
from ..state.machine import Intrinsic, Machine
from ..state.places import LibraryState
from ..state.values import NONE, REST, TRUE, Const, Values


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
}
