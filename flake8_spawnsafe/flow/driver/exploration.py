"""Exploring a file: run it as a script, run it again as a child would, then call what the script left uncalled."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from ... import limits
from ...index.gate import DATASETS
from ...index.survey import Survey
from ...project.sources import Source
from ...settings import Version
from ...syntax import tests_module_name
from ..facts import Facts, Site
from ..imports import side_effects
from ..python import statements
from ..spawn import child, start_methods
from ..state.frames import DeadEnd, Frame, Junction
from ..state.machine import LimitReached, Machine, Phase
from . import latent
from .entries import Entries


def explore(survey: Survey, source: Source, oldest_python: Version) -> Facts:
    needed: set[ast.AST] = set()
    for _ in range(limits.ROUNDS):
        vm = Machine(survey, Facts(source), oldest_python)
        vm.demand.needed = needed
        _run_within_limits(vm)
        if needed.isdisjoint(vm.demand.skipped_at_import) or vm.facts.cut_short:
            break
    return vm.facts


def _run_within_limits(vm: Machine) -> None:
    tree = vm.facts.source.tree
    recursion_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(recursion_limit + limits.STACK_FRAMES)
    try:
        if tree and tree.body:
            _run(vm, tree)
    except LimitReached as limit:
        vm.facts.cut_short = str(limit)
    except RecursionError:
        vm.facts.cut_short = "the limit on nesting"
    finally:
        sys.setrecursionlimit(recursion_limit)


def _run(vm: Machine, tree: ast.Module) -> None:
    entries = Entries(vm)
    _refine(vm, partial(_run_as_script, vm, tree, entries), keeps_heap=vm.child_does_the_same)
    if not vm.child_does_the_same:
        _run_as_child(vm, tree)
    child.run_deliveries(vm)

    vm.phase, vm.in_script = Phase.ENTRY, False
    for definition in entries.worth_entering(vm.coverage.defined):
        if vm.own_steps > vm.step_budget // 3:  # Each entry left gets a glance, which is better than SPN001.
            vm.frame.deadline = vm.steps + limits.SPENT_ENTRY_STEPS
        _refine(vm, partial(entries.enter, definition))
        child.run_deliveries(vm)
    vm.frame.deadline = float("inf")
    if entries.wanted & DATASETS:
        _refine(vm, partial(latent.offer_globals, vm))
    side_effects.locate_imports(vm, tree)


def _run_as_script(vm: Machine, tree: ast.Module, entries: Entries) -> None:
    vm.phase, vm.coverage.defined, vm.coverage.made = Phase.SCRIPT, [], {}
    vm.coverage.callbacks.clear()
    vm.demand.skipped_at_import.clear()
    vm.facts.forget_own_import()
    _run_module(vm, tree)
    vm.traffic.script_start_method = vm.process.slots.get(start_methods.CHOSEN)
    vm.phase = Phase.ENTRY
    nested = (definition for definition in vm.coverage.defined if "<locals>" in definition.qualname)
    entries.enter_leftovers([*nested, *vm.coverage.callbacks])


def _run_as_child(vm: Machine, tree: ast.Module) -> None:
    """Leaves the heap as any import of the file would, which is also the state in which entries are called."""
    vm.phase, vm.main.name, vm.coverage.defined = Phase.REIMPORT, "__mp_main__", []
    vm.demand.skipped_at_import.clear()
    vm.demand.fruitless_calls.clear()
    last_statement = _run_module(vm, tree)
    if isinstance(last_statement, ast.If) and tests_module_name(last_statement.test):
        vm.facts.worker_exits_at_import = vm.escaped == "SystemExit"
    vm.heap.write(vm.process, start_methods.CHOSEN, vm.traffic.script_start_method)


def _run_module(vm: Machine, tree: ast.Module) -> ast.stmt | None:
    """Gives the top-level statement that ended the module early, if one did."""
    frame = vm.frame = Frame(vm.main, Site(vm.facts.source, tree.body[0]), None, None)
    frame.top_level, frame.returns, frame.follows_all = tree.body, Junction(vm), False
    try:
        statements.execute_block(vm, tree.body)
        return None
    except DeadEnd:
        return vm.importing
    finally:
        vm.importing = None


def _refine(vm: Machine, run: Callable[[], None], keeps_heap: bool = False) -> None:
    """Run until no skipped call turns out to be needed, and keep the facts of the last run alone."""
    facts = vm.facts
    lists: list[list[Any]] = [facts.crossings, facts.channelled, facts.boundaries, facts.offered]
    lengths = list(map(len, lists))
    reached, imported_steps = len(vm.coverage.reached), vm.steps - vm.own_steps
    for rounds_left in reversed(range(limits.ROUNDS)):
        needed = len(vm.demand.needed)
        mark = vm.heap.mark()
        run()
        is_last = len(vm.demand.needed) == needed or not rounds_left
        if not (is_last and keeps_heap):
            vm.heap.undo(mark)
        if is_last:
            return
        for recorded, length in zip(lists, lengths, strict=True):
            del recorded[length:]
        while len(vm.coverage.reached) > reached:
            vm.coverage.reached.popitem()
        vm.steps = vm.own_steps + imported_steps  # The round that counts must not find the budget spent.
        vm.traffic.deliveries.clear()
        vm.demand.fruitless_calls.clear()
