"""Whether the next round of a loop might give workers something that this round has not."""

from __future__ import annotations

from collections.abc import Callable

from ... import limits
from .. import assumptions
from ..pickle.dump import Pickler
from ..state.alternatives import is_suspect, parts_of
from ..state.heap import Mark
from ..state.machine import Machine
from ..state.values import Class, Function, Instance, Library, Method, Unknown, Value, Values
from .boundaries import Boundaries
from .environment import Environment
from .global_writes import GlobalWrites


class NextRound:
    def __init__(self, vm: Machine, boundaries: Boundaries, writes: GlobalWrites, environment: Environment) -> None:
        self._vm = vm
        self._boundaries = boundaries
        self._writes = writes
        self._environment = environment

    def watch(self) -> Callable[[], bool]:
        """The result tells whether workers were started since, and might be sent something else the next time."""
        earlier, events, steps_left = len(self._boundaries.starts), self._boundaries.events, self._vm.budget.left
        changes, mark = self._environment.changes, self._vm.heap.mark()

        def may_differ() -> bool:
            if self._boundaries.events == events:
                return False
            starts = {start.owner: start.pickler for start in self._boundaries.starts[earlier:]}
            is_short = steps_left - self._vm.budget.left < limits.SHORT_ROUND_STEPS
            if self._environment.changes > changes or self._replaces_a_value(mark, list(starts.values()), is_short):
                return True
            if any(_lists_itself(owner, sent) for owner, sent in starts.items() if owner.role == "process"):
                return True
            return any(self._lacks_more(*start) or self._boundaries.fails_anew(*start) for start in starts.items())

        return may_differ

    def _replaces_a_value(self, mark: Mark, sent: list[Pickler], is_short: bool) -> bool:
        """Whether a variable that held code, or something that was sent, now holds what has not been."""

        def is_sent(value: Value) -> bool:
            return any(pickler.has_seen(value) for pickler in sent)

        for table, keys in self._vm.heap.before(mark).items():
            for key, before in keys.items():
                if before and any(isinstance(old, Function | Library) or is_sent(old) for old in before):
                    new = (value for value in table.slots.get(key, ()) if value not in before)
                    unsent = (value for value in new if value not in self._boundaries.owners and not is_sent(value))
                    if any(is_suspect(value, 3) or (is_short and _may_be_code(value, before)) for value in unsent):
                        return True
        return False

    def _lacks_more(self, owner: Instance, sent: Pickler) -> bool:
        """Whether the parent has since set a global that the workers' code may read."""
        words = self._writes.words_of_globals(but=self._boundaries.at_start[owner].writes)
        if loop := self._vm.frame.loop:
            words -= assumptions.losses.ends_the_loop(self._vm.frame.source, loop.statement)
        work = (site for pickler in (sent, *self._boundaries.sent[-1:]) for site in pickler.code)
        return any(self._vm.reach.has_one_of(words, *site) for site in work)


def _lists_itself(process: Instance, sent: Pickler) -> bool:
    """Whether a container that a process took along now holds that process, which the next one would then get."""
    items = (item for each in sent.objects if each.shape for item in parts_of(each) if isinstance(item, Instance))
    return any(process in parts_of(item) for item in items)


def _may_be_code(value: Value, before: Values) -> bool:
    if isinstance(value, Unknown):
        return bool(value.skipped) and any(isinstance(old, Function | Library) for old in before)
    return isinstance(value.cls if isinstance(value, Instance) else value, Function | Method | Class)
