"""File descriptors, and the like: pickle sends the number, and only a forked worker has the file behind it."""

from __future__ import annotations

from collections.abc import Mapping

from .. import assumptions
from ..facts import Failure
from ..pickle.dump import Pickler
from ..state.arguments import Arguments
from ..state.machine import Intrinsic, Machine
from ..state.values import NONE, Const, Instance, Value, Values


class FileDescriptors:
    def __init__(self) -> None:
        self._received: dict[Value, Failure] = {}
        self.failures: dict[Value, Failure] = {}
        """Of those that the last worker has used."""
        self.intrinsics: dict[str, Intrinsic] = {"spawnsafe.use": self._use}

    def watch(self, pickled: Pickler, copies: Mapping[Instance, Instance]) -> None:
        self._received = {copies[sent]: failure for sent, failure in pickled.failing_if_used.items() if sent in copies}
        self.failures = {}

    def _use(self, vm: Machine, arguments: Arguments) -> Values:
        """It does not count if the worker may have opened one of its own."""
        used = [value for value in arguments.get(0) if not isinstance(value, Const)]
        if all(value in self._received for value in used) and not _is_prepared(vm):
            for value in used:
                self.failures.setdefault(value, self._received[value]._replace(used=vm.site()))
        return NONE


def _is_prepared(vm: Machine) -> bool:
    expects_the_error = any(map(vm.would_catch, ("OSError", "IOError", "EnvironmentError", "error")))
    return expects_the_error or assumptions.reruns.asks_which_process(vm.frame)
