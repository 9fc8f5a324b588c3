"""The tasks that a worker takes out of a queue or a pipe."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..pickle.dump import Pickler
from ..pickle.load import Unpickler
from ..state.arguments import Arguments
from ..state.machine import Intrinsic, Machine, Phase
from ..state.values import ANYTHING, Instance, Values


class Message(NamedTuple):
    """Code, or an object of the project's, that the parent puts in."""

    channel: Instance
    pickled: Pickler
    values: Values

    def comes_out_of(self, other: Instance) -> bool:
        if pipe := self.channel.arguments.get("_pipe"):
            return other is not self.channel and other.arguments.get("_pipe") == pipe
        return other is self.channel


class Inbox:
    """A worker is run once for each message, or one's function would be given another's arguments."""

    def __init__(self) -> None:
        self._message: Message | None = None
        self._outlets: list[Instance] = []
        self.is_taken = False
        self.intrinsics: dict[str, Intrinsic] = {"spawnsafe.take_from": self._take_from}

    def watch(self, message: Message | None, copies: Mapping[Instance, Instance]) -> None:
        """Given the worker's copies of what it was started with."""
        self._message, self.is_taken = message, False
        self._outlets = [copy for original, copy in copies.items() if message and message.comes_out_of(original)]

    def _take_from(self, vm: Machine, arguments: Arguments) -> Values:
        if self._message and vm.phase is Phase.WORKER and any(each in self._outlets for each in arguments.get(0)):
            self.is_taken = True
            return Unpickler(vm, self._message.pickled).load(self._message.values)
        return ANYTHING
