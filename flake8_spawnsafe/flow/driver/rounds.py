"""Rounds: when a skipped call turns out to be needed, the least code that holds all its skippings is run again."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from ... import limits
from ..spawn.boundaries import Boundaries
from ..state.machine import Machine
from .coverage import Coverage
from .needs import Needs
from .repeats import Repeats

_Result = TypeVar("_Result")


class NeedsPrecision(Exception):
    """There is a finding, which may lie on a path that the program cannot take."""


class Rounds:
    def __init__(self, vm: Machine, boundaries: Boundaries, coverage: Coverage, needs: Needs, repeats: Repeats) -> None:
        self._vm = vm
        self._boundaries = boundaries
        self._coverage = coverage
        self._needs = needs
        self._repeats = repeats

    def settle_entry(self, run: Callable[[], None]) -> None:
        """No later code sees what an entry leaves on the heap, and so none depends on what it has skipped."""
        start = len(self._needs.passed_over)
        self.settle(run)
        del self._needs.passed_over[start:]

    def settle(self, run: Callable[[], _Result]) -> _Result:
        """Run until no skipped call turns out to be needed, and keep the facts of the last run alone."""
        vm, needs = self._vm, self._needs
        passed_over, start = needs.passed_over, len(needs.passed_over)
        go_back = self._checkpoint()
        for rounds_left in reversed(range(limits.ROUNDS)):
            needed = len(needs.needed)
            result = run()
            self.check_precision()
            if len(needs.needed) == needed or needs.needed.isdisjoint(passed_over[start:]):
                break
            if not needs.needed.isdisjoint(passed_over[:start]):
                break  # Code further out has to run again anyway.
            if rounds_left:
                go_back()
            else:
                vm.hit_limit(f"the limit of {limits.ROUNDS} runs of one entry")
                del passed_over[start:]
        return result

    def check_precision(self) -> None:
        if not self._vm.is_precise and self._vm.facts.may_give_findings():
            raise NeedsPrecision

    def _checkpoint(self) -> Callable[[], None]:
        vm, facts, coverage, boundaries = self._vm, self._vm.facts, self._coverage, self._boundaries
        tables: list[dict[Any, Any]] = [coverage.reached, facts.limits, boundaries.deliveries]
        tables.append(self._needs.skipped_at_import)
        lists: list[list[Any]] = [facts.crossings, facts.channelled, facts.boundaries, facts.latent, facts.unjudged]
        lists += (facts.starts_at_import, facts.effects, facts.clashes) if vm.importing else ()
        lists += coverage.defined, coverage.callbacks, boundaries.starts, boundaries.messages, self._needs.passed_over
        lengths, sizes = list(map(len, lists)), list(map(len, tables))
        mark, budget, summaries = vm.heap.mark(), vm.budget, len(self._repeats.with_facts)
        numbered = len(vm.ordinals.numbered)
        steps = vm.detour_steps, budget.left, budget.own_steps

        def go_back() -> None:
            vm.heap.undo(mark)
            vm.ordinals.forget(numbered)
            self._repeats.forget(summaries)
            vm.detour_steps, budget.left, budget.own_steps = steps  # The round that counts must not find them spent.
            for recorded, length in zip(lists, lengths, strict=True):
                del recorded[length:]
            for table, size in zip(tables, sizes, strict=True):
                while len(table) > size:
                    table.popitem()

        return go_back
