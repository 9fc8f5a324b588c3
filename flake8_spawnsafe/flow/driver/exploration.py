"""Exploring a file: run it as a script, run it again as a child would, then call what the script left uncalled."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable
from functools import partial

from ... import limits
from ...index.gate import DATASETS
from ...index.survey import Survey
from ...project.console_scripts import is_console_script
from ...project.sources import Source
from ...settings import Version
from ...syntax import has_a_main_guard, tests_module_name
from ..facts import FORKSERVER_IS_DEFAULT, Facts, Site, Way
from ..libraries import builders, configs, helpers
from ..pickle import reducers
from ..python import statements, stdlib
from ..spawn import logs, set_ups, start_methods
from ..state.frames import DeadEnd, Frame, Junction
from ..state.machine import Machine, Phase, ProcessesDiffer
from ..state.values import Values
from . import citations, confirmation, latent
from .entries import Entries
from .rounds import NeedsPrecision
from .stack import run_deeply
from .watcher import Watcher


def explore(survey: Survey, source: Source, pythons: tuple[Version, ...]) -> Facts:
    is_command = is_console_script(source.path)
    facts = _explore(survey, source, partial(Facts, source, pythons, is_command))
    newest = tuple(version for version in pythons if version >= FORKSERVER_IS_DEFAULT)
    if facts.test_for_spawn and newest:
        facts.under_forkserver = _explore(survey, source, partial(Facts, source, newest, is_command, "forkserver"))
    return facts


def _explore(survey: Survey, source: Source, new_facts: Callable[[], Facts]) -> Facts:
    run_along = partial(_settle, survey, new_facts, set())
    # Without a main guard, as in a console script, one run can stand for the parent's import and a child's.
    vm = run_along((), child_does_the_same=not has_a_main_guard(source.tree))
    confirmation.drop_impossible(vm, partial(run_along, child_does_the_same=vm.child_does_the_same))
    return vm.facts


def _settle(
    survey: Survey,
    new_facts: Callable[[], Facts],
    needed: set[ast.AST],
    way: Way,
    child_does_the_same: bool,
) -> Machine:
    """Begins with the cheapest assumptions, and begins again whenever one of them turns out to matter."""
    is_precise, rounds_left = bool(way), limits.ROUNDS
    while True:
        vm = Machine(survey, new_facts())
        vm.forced = dict(way)
        vm.child_does_the_same, vm.is_precise = child_does_the_same, is_precise
        exploration = _Exploration(vm, needed)
        try:
            exploration.run_within_limits()
        except ProcessesDiffer:
            child_does_the_same = False
            continue
        except NeedsPrecision:
            is_precise = True
            continue
        rounds_left -= 1
        if not (rounds_left and exploration.lacks_an_import_time_call()):
            return vm


class _Exploration:
    def __init__(self, vm: Machine, needed: set[ast.AST]) -> None:
        self._vm = vm
        watcher = vm.observer = self._watcher = Watcher(vm)
        vm.intrinsics = stdlib.INTRINSICS | helpers.INTRINSICS | reducers.INTRINSICS | set_ups.INTRINSICS
        vm.intrinsics |= logs.INTRINSICS | configs.INTRINSICS | builders.INTRINSICS | watcher.intrinsics
        self._coverage, self._needs, self._rounds = watcher.coverage, watcher.needs, watcher.rounds
        self._needs.needed = needed
        self._entries = Entries(vm, watcher)
        self._script_start_methods: tuple[tuple[Hashable, Values], ...] = ()

    def run_within_limits(self) -> None:
        facts = self._vm.facts
        try:
            if facts.source.tree and facts.source.tree.body:
                run_deeply(partial(self._run, facts.source.tree))
        except RecursionError:
            facts.cut_short = "the limit on nesting"

    def lacks_an_import_time_call(self) -> bool:
        """Whether a call is needed that some module's own statements skipped, so that all must run again."""
        skipped = self._needs.skipped_by_imports.union(self._needs.skipped_at_import)
        return not self._vm.facts.cut_short and not self._needs.needed.isdisjoint(skipped)

    def _run(self, tree: ast.Module) -> None:
        vm = self._vm
        mark = vm.heap.mark()
        self._rounds.settle_entry(partial(self._run_as_script, tree))
        if not vm.child_does_the_same:
            vm.heap.undo(mark)
            self._run_as_child(tree)
        self._run_workers()

        vm.phase, vm.in_script = Phase.ENTRY, False
        for definition in self._entries.worth_entering(self._coverage.defined):
            self._entries.enter(definition)
            self._run_workers()
        if self._entries.wanted & DATASETS:
            with vm.heap.temporarily():
                self._rounds.settle_entry(partial(latent.check_globals, vm, self._coverage))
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
        vm.ordinals.forget(0)
        self._needs.skipped_at_import.clear()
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
        for delivery in boundaries.take_deliveries():
            self._watcher.child.receive(delivery)
        while boundaries.sent:
            self._coverage.record_judged(boundaries.sent.pop())
        self._needs.passed_over.clear()
        self._rounds.check_precision()
