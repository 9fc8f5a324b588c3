"""Skipped calls that may have made an object whose method starts workers, and when these are needed."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..state.machine import Machine, Phase
from ..state.values import Unknown, Value
from .demand import Demand
from .needs import Needs


class Makers:
    """A test's call of such a method is followed only if the test is involved, so its makers wait until it ends."""

    def __init__(self, vm: Machine, needs: Needs, demand: Demand) -> None:
        self._vm = vm
        self._needs = needs
        self._demand = demand
        self._waiting: set[ast.AST] = set()
        self._given: dict[Value, None] = {}
        """By the test, to code that was not followed."""

    def require(self, owner: Unknown, method: str) -> None:
        if makers := self._needs.makers_of(owner, method):
            may_wait = self._is_in_test_itself() and not self._demand.is_involved(())
            (self._waiting if may_wait else self._needs.needed).update(makers)

    def note_given(self, values: Iterable[Value]) -> None:
        if self._is_in_test_itself():
            self._given.update(dict.fromkeys(values))

    @contextmanager
    def for_entry(self) -> Iterator[None]:
        outer = self._waiting, self._given
        self._waiting, self._given = set(), {}
        yield
        if self._waiting and self._demand.is_involved(self._given):
            self._needs.needed.update(self._waiting)
        self._waiting, self._given = outer

    def _is_in_test_itself(self) -> bool:
        vm = self._vm
        return vm.phase is Phase.ENTRY and vm.frame.module.is_main and vm.in_test
