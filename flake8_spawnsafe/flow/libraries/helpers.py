"""The `spawnsafe.*` functions, through which the catalogue's expressions ask the interpreter."""

from __future__ import annotations

from ..python import containers
from ..state.arguments import Arguments
from ..state.machine import Intrinsic, Machine, Phase
from ..state.values import ANYTHING, FALSE, TRUE, Values, boolean, constants


def _is_parent(vm: Machine, _arguments: Arguments) -> Values:
    vm.ask_which_process()
    if vm.is_child:
        return FALSE
    return TRUE if vm.phase is Phase.SCRIPT else ANYTHING


def _callers_variables(vm: Machine, _arguments: Arguments) -> Values:
    caller = vm.frame.caller
    if caller is None or caller.scope is None:
        return ANYTHING
    variables = {name: values for name, values in caller.scope.table.slots.items() if name != "self"}
    return (containers.new(vm, "dict", slots=variables),)


INTRINSICS: dict[str, Intrinsic] = {
    "spawnsafe.is_known": lambda _vm, arguments: boolean(constants(arguments.get(0)) is not None),
    "spawnsafe.is_importing": lambda vm, _arguments: boolean(vm.phase in (Phase.SCRIPT, Phase.REIMPORT)),
    "spawnsafe.is_parent": _is_parent,
    "spawnsafe.is_worker": lambda vm, _arguments: boolean(vm.phase is Phase.WORKER),
    "spawnsafe.callers_variables": _callers_variables,
}
