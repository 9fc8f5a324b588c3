"""Entries: the functions and methods that nothing in the file was seen to call. Each is called from nowhere."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial

from ...index.gate import DATASETS, WORKERS
from ...index.questions import depends_on_start_method
from ..libraries import expressions as library_expressions
from ..python import attributes, calls, classes, iteration
from ..python.arguments import Arguments
from ..spawn import boundaries
from ..state.frames import DeadEnd
from ..state.machine import Machine
from ..state.values import Class, Function, Instance, Values
from . import demand, latent


class Entries:
    def __init__(self, vm: Machine) -> None:
        self._vm = vm
        self.wanted = vm.gate.wanted_in(vm.facts.source)

    def worth_entering(self, definitions: Iterable[Function | Class]) -> list[Function | Class]:
        hot = (definition for definition in definitions if demand.heat_of(self._vm, definition) & self.wanted)
        return sorted((d for d in hot if not depends_on_start_method(*d.site)), key=self._is_mentioned)

    def enter(self, definition: Function | Class) -> None:
        if isinstance(definition, Class):
            self._enter_methods(definition, None)
        elif self._is_pending(definition):
            self._call(definition, partial(calls.call, self._vm, (definition,), Arguments.unknown()))

    def enter_leftovers(self, nested: list[Function | Class]) -> None:
        """What the code that has just run made and did not call: methods of its objects, and nested definitions."""
        made, self._vm.coverage.made = self._vm.coverage.made, {}
        for cls, instance in made.items():
            if self.worth_entering([cls]):
                self._enter_methods(cls, instance)
        for definition in self.worth_entering(nested):
            self.enter(definition)

    def _enter_methods(self, cls: Class, made: Instance | None) -> None:
        """On the object that the file has made, or else on a fresh one."""
        vm = self._vm
        methods = sorted(self._methods_worth_entering(cls), key=lambda method: self._is_mentioned(method[1]))
        if not any(self._is_pending(function) for _, function in methods):
            return
        with vm.heap.temporarily(), suppress(DeadEnd):
            vm.frame.node = cls.site.node
            instances = (made,) if made else classes.instantiate(vm, cls, Arguments.unknown())
            for text in cls.entry.hooks if cls.entry else ():
                library_expressions.evaluate(vm, text, {"self": instances})
            for name, function in methods:
                if name == "__init__" or not self._is_pending(function):
                    continue
                if demand.heat_of(vm, function) & self.wanted or demand.leads_to_workers(vm, function, instances):
                    self._call(function, partial(self._call_method, instances, name))
                vm.coverage.reached[function.node] = None
            for instance in instances:
                boundaries.let_go(vm, instance, depth=2)

    def _methods_worth_entering(self, cls: Class) -> Iterable[tuple[str, Function]]:
        heat = demand.heat_of(self._vm, cls) & self.wanted
        for name, method in classes.methods_of(cls):
            if method.module is not self._vm.main:
                is_worth_it = demand.heat_of(self._vm, method) & WORKERS
            else:  # The gate cannot see what a method reaches through `self`.
                is_worth_it = heat & WORKERS or demand.heat_of(self._vm, method) & heat
            if is_worth_it and not depends_on_start_method(*method.site):
                yield name, method

    def _call_method(self, instances: Values, name: str) -> Values:
        found = attributes.get(self._vm, instances, name)
        is_property = all(isinstance(value, Instance) for value in found)
        return found if is_property else calls.call(self._vm, found, Arguments.unknown())

    def _call(self, function: Function, call: Callable[[], Values]) -> None:
        vm = self._vm
        if function.module is vm.main:
            vm.frame.node = function.site.node
        outer, vm.coverage.defined, vm.coverage.made = vm.coverage.defined, [], {}
        with vm.heap.temporarily(), suppress(DeadEnd):
            for value in call():
                for result in iteration.iterate(vm, (value,)).any if getattr(value, "paused", None) else (value,):
                    boundaries.let_go(vm, result, depth=2)
                    if self.wanted & DATASETS and not vm.in_script:
                        latent.offer(vm, result)
            vm.coverage.reached[function.node] = None
            self.enter_leftovers(list(vm.coverage.defined))
        vm.coverage.defined = outer

    def _is_pending(self, function: Function) -> bool:
        return function.node not in self._vm.coverage.reached

    def _is_mentioned(self, definition: Function | Class) -> bool:
        """What the file itself calls is better reached through its callers, which give it real arguments."""
        return self._mentions[definition.qualname.rpartition(".")[2]] > 1

    @cached_property
    def _mentions(self) -> Counter[str]:
        return Counter(re.findall(r"\w+", self._vm.facts.source.outline.code))
