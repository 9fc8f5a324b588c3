"""Environment variables: the one piece of the parent's state that a spawned child does inherit."""

from __future__ import annotations

from ..python.arguments import Arguments
from ..python.stdlib import Intrinsic
from ..state.machine import Machine, Phase
from ..state.values import ANYTHING, SOME_OBJECT, TRUE, Unknown, Values, constants, strings, union

_FROM_ENVIRONMENT: Values = (Unknown(varies="environment"),)


def _get(vm: Machine, keys: Values) -> Values:
    inherited = [vm.ledger.environment.get(key, ()) for key in strings(keys)]
    if vm.phase in (Phase.REIMPORT, Phase.WORKER) and inherited and all(inherited):
        return union(*inherited) if constants(union(*inherited)) else SOME_OBJECT
    return _FROM_ENVIRONMENT


def _set(vm: Machine, arguments: Arguments) -> Values:
    if vm.phase is not Phase.WORKER:
        for key in strings(arguments.get(1)) or [""]:
            vm.ledger.environment.setdefault(key, arguments.get(2, default=ANYTHING))
    return _get(vm, arguments.get(1))


def _contains(vm: Machine, arguments: Arguments) -> Values:
    return ANYTHING if _get(vm, arguments.get(1)) is _FROM_ENVIRONMENT else TRUE


INTRINSICS: dict[str, Intrinsic] = {
    "os.getenv": lambda vm, arguments: _get(vm, arguments.get(0, "key")),
    "os.environ.get": lambda vm, arguments: _get(vm, arguments.get(1, "key")),
    "os.environ.__getitem__": lambda vm, arguments: _get(vm, arguments.get(1)),
    "os.environ.__contains__": _contains,
    "os.environ.__setitem__": _set,
    "os.environ.setdefault": _set,
    "os.environ.update": _set,
}
