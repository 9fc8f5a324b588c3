"""Exploring a file: run it as a script, run it again as a child would, then call what the script left uncalled."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from ... import limits
from ...index.gate import DATASETS
from ...index.survey import Survey
from ...project.sources import Source
from ...settings import Version
from ...syntax import tests_module_name
from ..facts import Facts, Site
from ..libraries import builders, configs, helpers
from ..pickle import reducers
from ..python import statements, stdlib
from ..spawn import set_ups, start_methods
from ..state.frames import DeadEnd, Frame, Junction
from ..state.machine import Machine, Phase, ProcessesDiffer
from ..state.values import Values
from . import citations, latent
from .entries import Entries
from .watcher import Watcher


def explore(survey: Survey, source: Source, pythons: tuple[Version, ...]) -> Facts:
    """Begins with the cheapest assumptions, and begins again whenever one of them turns out to matter."""
    needed: set[ast.AST] = set()
    child_does_the_same, is_precise = not Facts(source, pythons).is_script, False
    rounds_left = limits.ROUNDS
    while True:
        vm = Machine(survey, Facts(source, pythons))
        vm.child_does_the_same, vm.is_precise = child_does_the_same, is_precise
        exploration = _Exploration(vm, needed)
        try:
            exploration.run_within_limits()
        except ProcessesDiffer:
            child_does_the_same = False
            continue
        except _NeedsPrecision:
            is_precise = True
            continue
        rounds_left -= 1
        if not (rounds_left and exploration.lacks_an_import_time_call()):
            return vm.facts


class _NeedsPrecision(Exception):
    """There is a finding, which may lie on a path that the program cannot take."""


class _Exploration:
    def __init__(self, vm: Machine, needed: set[ast.AST]) -> None:
        self._vm = vm
        watcher = vm.observer = self._watcher = Watcher(vm)
        vm.intrinsics = stdlib.INTRINSICS | helpers.INTRINSICS | reducers.INTRINSICS | set_ups.INTRINSICS
        vm.intrinsics |= configs.INTRINSICS | builders.INTRINSICS | watcher.environment.intrinsics
        self._coverage, self._demand = watcher.coverage, watcher.demand
        self._demand.needed = needed
        self._entries = Entries(vm, watcher)
        self._script_start_methods: tuple[tuple[Hashable, Values], ...] = ()

    def run_within_limits(self) -> None:
        facts = self._vm.facts
        recursion_limit = sys.getrecursionlimit()
        sys.setrecursionlimit(recursion_limit + limits.STACK_FRAMES)
        try:
            if facts.source.tree and facts.source.tree.body:
                self._run(facts.source.tree)
        except RecursionError:
            facts.cut_short = "the limit on nesting"
        finally:
            sys.setrecursionlimit(recursion_limit)

    def lacks_an_import_time_call(self) -> bool:
        """Whether an entry has needed a call that the module's own statements skipped, so that all must run again."""
        return not self._vm.facts.cut_short and not self._demand.needed.isdisjoint(self._demand.skipped_at_import)

    def _run(self, tree: ast.Module) -> None:
        vm = self._vm
        self._refine(partial(self._run_as_script, tree), keeps_heap=vm.child_does_the_same)
        if not vm.child_does_the_same:
            self._run_as_child(tree)
        self._run_workers()

        vm.phase, vm.in_script = Phase.ENTRY, False
        for definition in self._entries.worth_entering(self._coverage.defined):
            self._refine(partial(self._entries.enter, definition))
            self._run_workers()
        if self._entries.wanted & DATASETS:
            self._refine(partial(latent.check_globals, vm, self._coverage))
        self._check_precision()
        citations.locate_imports(vm, tree)

    def _run_as_script(self, tree: ast.Module) -> None:
        vm, coverage = self._vm, self._coverage
        vm.phase, coverage.made, coverage.callbacks = Phase.SCRIPT, {}, []
        vm.facts.forget_own_import()
        self._run_module(tree)
        self._script_start_methods = start_methods.chosen(vm)
        vm.phase = Phase.ENTRY
        nested = [definition for definition in coverage.defined if "<locals>" in definition.qualname]
        self._entries.enter_leftovers(nested, coverage.callbacks)

    def _run_as_child(self, tree: ast.Module) -> None:
        """Leaves the heap as any import of the file would, which is also the state in which entries are called."""
        vm = self._vm
        vm.phase, vm.main.name = Phase.REIMPORT, "__mp_main__"
        if tests_module_name(self._run_module(tree)):
            vm.facts.worker_exits_at_import = vm.uncaught == "SystemExit"
        for default, _ in start_methods.chosen(vm):
            vm.heap.write(vm.process, default, None)
        for default, method in self._script_start_methods:
            vm.heap.write(vm.process, default, method)

    def _run_module(self, tree: ast.Module) -> ast.stmt | None:
        """Gives the top-level statement that ended the module early, if one did."""
        vm = self._vm
        self._coverage.defined = []
        self._demand.skipped_at_import.clear()
        frame = vm.frame = Frame(vm.main, Site(vm.facts.source, tree.body[0]), None, None)
        frame.top_level, frame.returns, frame.follows_all = tree.body, Junction(vm), False
        try:
            with vm.with_new_budget():
                statements.execute_block(vm, tree.body)
            return None
        except DeadEnd:
            return vm.importing
        finally:
            vm.importing = None

    def _run_workers(self) -> None:
        boundaries = self._watcher.boundaries
        deliveries, boundaries.deliveries = boundaries.deliveries, {}
        for delivery in deliveries.values():
            self._watcher.child.receive(delivery)
        while boundaries.sent:
            self._coverage.record_judged(boundaries.sent.pop())
        self._check_precision()

    def _check_precision(self) -> None:
        if self._vm.has_merged_paths and self._vm.facts.may_give_findings():
            raise _NeedsPrecision

    def _refine(self, run: Callable[[], None], keeps_heap: bool = False) -> None:
        """Run until no skipped call turns out to be needed, and keep the facts of the last run alone."""
        vm, facts = self._vm, self._vm.facts
        tables: list[dict[Any, Any]] = [self._coverage.reached, self._watcher.repeats.done, facts.limits]
        lists: list[list[Any]] = [facts.crossings, facts.channelled, facts.boundaries, facts.latent, facts.unjudged]
        lengths, sizes = list(map(len, lists)), list(map(len, tables))
        detour_steps = vm.detour_steps
        for rounds_left in reversed(range(limits.ROUNDS)):
            vm.detour_steps = detour_steps  # The round that counts must not find them spent.
            needed = len(self._demand.needed)
            mark = vm.heap.mark()
            run()
            self._check_precision()
            is_settled = len(self._demand.needed) == needed
            if not (is_settled or rounds_left):
                vm.hit_limit(f"the limit of {limits.ROUNDS} runs of one entry")
            if is_settled or not rounds_left:
                if not keeps_heap:
                    vm.heap.undo(mark)
                return
            vm.heap.undo(mark)
            for recorded, length in zip(lists, lengths, strict=True):
                del recorded[length:]
            for table, size in zip(tables, sizes, strict=True):
                while len(table) > size:
                    table.popitem()
            self._watcher.boundaries.deliveries.clear()
