"""Environment variables: the one piece of the parent's state that a spawned child does inherit."""

from __future__ import annotations

from ..state.arguments import Arguments
from ..state.machine import Intrinsic, Machine, Phase
from ..state.values import ANYTHING, SOME_OBJECT, TRUE, Unknown, Values, Varies, constants, strings, union

_FROM_ENVIRONMENT: Values = (Unknown(varies=Varies.ENVIRONMENT),)


class Environment:
    def __init__(self, vm: Machine) -> None:
        self._vm = vm
        self.variables: dict[str, Values] = {}
        """Those that the parent sets. The empty name stands for any that is not known."""
        self.intrinsics: dict[str, Intrinsic] = {
            "os.getenv": lambda _vm, arguments: self._get(arguments.get(0, "key")),
            "os.environ.get": lambda _vm, arguments: self._get(arguments.get(1, "key")),
            "os.environ.__getitem__": lambda _vm, arguments: self._get(arguments.get(1)),
            "os.environ.__contains__": self._contains,
            "os.environ.__setitem__": self._set,
            "os.environ.setdefault": self._set,
            "os.environ.update": self._set,
        }

    def _get(self, keys: Values) -> Values:
        inherited = [self.variables.get(key, ()) for key in strings(keys)]
        if self._vm.phase in (Phase.REIMPORT, Phase.WORKER) and inherited and all(inherited):
            return union(*inherited) if constants(union(*inherited)) else SOME_OBJECT
        return _FROM_ENVIRONMENT

    def _set(self, vm: Machine, arguments: Arguments) -> Values:
        vm.ask_which_process()
        if vm.phase is not Phase.WORKER:
            for key in strings(arguments.get(1)) or [""]:
                self.variables.setdefault(key, arguments.get(2, default=ANYTHING))
        return self._get(arguments.get(1))

    def _contains(self, _vm: Machine, arguments: Arguments) -> Values:
        return ANYTHING if self._get(arguments.get(1)) is _FROM_ENVIRONMENT else TRUE
