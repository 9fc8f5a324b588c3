"""Exploring a file: run it as a script, run it again as a child would, then call what the script left uncalled."""

from __future__ import annotations

import ast
import re
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from .. import limits
from ..project.gate import DATASETS, WORKERS
from ..project.sources import Source
from ..project.survey import Survey
from ..settings import Version
from . import (
    attributes,
    calls,
    child,
    classes,
    demand,
    import_effects,
    iteration,
    offers,
    recipes,
    start_methods,
    statements,
    workers,
)
from .arguments import Arguments
from .facts import Facts, Site
from .machine import DeadEnd, Frame, Junction, LimitReached, Machine, Phase
from .syntax import is_platform_specific_test, tests_module_name
from .values import Class, Function, Instance, Values


def explore(survey: Survey, source: Source, oldest_python: Version) -> Facts:
    needed: set[ast.AST] = set()
    for _ in range(limits.ROUNDS):
        vm = Machine(survey, Facts(source), oldest_python)
        vm.needed = needed
        _run_within_limits(vm)
        if needed.isdisjoint(vm.skipped_at_import):
            break
    return vm.facts


def _run_within_limits(vm: Machine) -> None:
    facts, source = vm.facts, vm.facts.source
    recursion_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(recursion_limit + limits.STACK_FRAMES)
    try:
        if source.tree and source.tree.body:
            _Explorer(vm, source.tree).run()
    except LimitReached as limit:
        facts.cut_short = str(limit)
    except RecursionError:
        facts.cut_short = "the limit on nesting"
    finally:
        sys.setrecursionlimit(recursion_limit)


class _Explorer:
    def __init__(self, vm: Machine, tree: ast.Module) -> None:
        self._vm = vm
        self._tree = tree
        self._wanted = vm.gate.wanted_in(vm.facts.source)
        self._start_method: Values | None = None

    def run(self) -> None:
        vm = self._vm
        self._refine(self._run_script)
        vm.phase, vm.main.name, vm.defined = Phase.REIMPORT, "__mp_main__", []
        vm.skipped_at_import.clear()
        vm.fruitless_calls.clear()
        last_statement = self._run_module()
        if isinstance(last_statement, ast.If) and tests_module_name(last_statement.test):
            vm.facts.worker_exits_at_import = vm.escaped == "SystemExit"
        vm.heap.write(vm.process, start_methods.CHOSEN, self._start_method)
        child.run_deliveries(vm)

        vm.phase, vm.in_script = Phase.ENTRY, False
        for definition in self._unmentioned_first(vm.defined):
            if demand.heat_of(vm, definition) & self._wanted:
                self._refine(partial(self._enter_all, [definition]))
            child.run_deliveries(vm)
        if self._wanted & DATASETS:
            self._refine(partial(offers.offer_globals, vm))
        import_effects.locate_imports(vm, self._tree)

    def _refine(self, run: Callable[[], None]) -> None:
        """Run until no skipped call turns out to be needed, and keep the facts of the last run alone."""
        vm, facts = self._vm, self._vm.facts
        lists: list[list[Any]] = [facts.crossings, facts.channelled, facts.boundaries, facts.offered]
        lengths = list(map(len, lists))
        reached, fruitless_calls = set(vm.reached), vm.fruitless_calls
        for rounds_left in reversed(range(limits.ROUNDS)):
            needed = len(vm.needed)
            vm.fruitless_calls = fruitless_calls.copy()
            with vm.heap.temporarily():
                run()
            if len(vm.needed) == needed or not rounds_left:
                return
            for recorded, length in zip(lists, lengths, strict=True):
                del recorded[length:]
            vm.reached, vm.deliveries = set(reached), {}

    def _run_script(self) -> None:
        vm = self._vm
        vm.phase, vm.defined = Phase.SCRIPT, []
        self._run_module()
        self._start_method = vm.process.slots.get(start_methods.CHOSEN)
        vm.phase = Phase.ENTRY
        self._enter_all([definition for definition in vm.defined if "<locals>" in definition.qualname])

    def _run_module(self) -> ast.stmt | None:
        """Gives the top-level statement that ended the module early, if one did."""
        vm = self._vm
        frame = vm.frame = Frame(vm.main, Site(vm.facts.source, self._tree.body[0]), None, None)
        frame.top_level, frame.returns, frame.follows_all = self._tree.body, Junction(vm), False
        try:
            statements.execute_block(vm, self._tree.body)
        except DeadEnd:
            return vm.importing
        finally:
            vm.importing = None
        return None

    def _enter_all(self, definitions: list[Function | Class]) -> None:
        vm = self._vm
        for definition in definitions:
            if isinstance(definition, Class):
                self._enter_class(definition)
            elif self._is_pending(definition) and demand.heat_of(vm, definition) & self._wanted:
                self._enter(definition, partial(calls.call, vm, (definition,), Arguments.unknown()))

    def _enter_class(self, cls: Class) -> None:
        vm = self._vm
        heat = demand.heat_of(vm, cls) & self._wanted
        if not heat or is_platform_specific_test(cls.site.source, cls.site.node):
            return
        # The gate cannot see what a method reaches through `self`, so in a class with workers each one is tried.
        methods = {
            name: function
            for name, function in classes.methods_of(cls)
            if (heat & WORKERS and cls in function.owner)
            or demand.heat_of(vm, function) & (heat if cls in function.owner else WORKERS)
        }
        order = self._unmentioned_first(list(methods.values()))
        if not any(self._is_pending(function, cls) for function in methods.values()):
            return
        with vm.heap.temporarily(), suppress(DeadEnd):
            instances = self._fresh_self(cls)
            for name, function in sorted(methods.items(), key=lambda item: order.index(item[1])):
                if name != "__init__" and self._is_pending(function, cls):
                    self._enter(function, partial(self._call_method, instances, name))
            for instance in instances:
                workers.let_go(vm, instance, depth=2)

    def _fresh_self(self, cls: Class) -> Values:
        vm = self._vm
        vm.frame.node = cls.site.node
        instances = classes.instantiate(vm, cls, Arguments.unknown())
        for text in cls.entry.hooks if cls.entry else ():
            recipes.evaluate(vm, text, {"self": instances})
        return instances

    def _call_method(self, instances: Values, name: str) -> Values:
        found = attributes.get(self._vm, instances, name)
        is_property = all(isinstance(value, Instance) for value in found)
        return found if is_property else calls.call(self._vm, found, Arguments.unknown())

    def _enter(self, function: Function, call: Callable[[], Values]) -> None:
        vm = self._vm
        if function.module is vm.main:
            vm.frame.node = function.site.node
        outer, vm.defined = vm.defined, []
        with vm.heap.temporarily(), suppress(DeadEnd):
            for value in call():
                for result in iteration.iterate(vm, (value,)).any if getattr(value, "paused", None) else (value,):
                    workers.let_go(vm, result, depth=2)
                    if self._wanted & DATASETS:
                        offers.offer(vm, result)
            self._enter_all(list(vm.defined))
        vm.defined = outer

    def _is_pending(self, function: Function, cls: Class | None = None) -> bool:
        if cls and function.module is not self._vm.main:
            return cls.site not in self._vm.instantiated or function.node not in self._vm.reached
        return function.node not in self._vm.reached and not is_platform_specific_test(*function.site)

    def _unmentioned_first(self, definitions: list[Function | Class] | list[Function]) -> list[Function | Class]:
        """What the file itself calls is better reached through its callers, which give it real arguments."""
        return sorted(definitions, key=lambda definition: self._mentions[definition.qualname.rpartition(".")[2]] > 1)

    @cached_property
    def _mentions(self) -> Counter[str]:
        return Counter(re.findall(r"\w+", self._vm.facts.source.outline.code))
