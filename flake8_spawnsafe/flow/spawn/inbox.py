"""The tasks that a worker takes out of a queue or a pipe: functions and objects that the parent has put there."""

from __future__ import annotations

from collections.abc import Mapping

from ..pickle.load import Unpickler
from ..state.alternatives import union
from ..state.arguments import Arguments
from ..state.machine import Intrinsic, Machine, Phase
from ..state.values import ANYTHING, Instance, Values
from .boundaries import Message


class Inbox:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._copies: Mapping[Instance, Instance] = {}
        self.intrinsics: dict[str, Intrinsic] = {"spawnsafe.take_from": self._take_from}

    def watch(self, copies: Mapping[Instance, Instance]) -> None:
        """Given the present worker's copies of what it was sent, queues included."""
        self._copies = copies

    def _take_from(self, vm: Machine, arguments: Arguments) -> Values:
        """Any of them, or plain data, which is not kept track of."""
        copies = self._copies.items() if self.messages and vm.phase is Phase.WORKER else ()
        channels = [original for original, copy in copies if copy in arguments.get(0)]
        waiting = (each for each in self.messages if any(map(each.comes_out_of, channels)))
        return union(*(Unpickler(vm, each.pickled).load(each.values) for each in waiting), ANYTHING)
