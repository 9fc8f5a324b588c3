"""Entries: the functions and methods that nothing in the file was seen to call. Each is called from nowhere."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ...index.gate import DATASETS, WORKERS
from ...syntax import unmangle
from .. import assumptions
from ..libraries import expressions as library_expressions
from ..python import attributes, calls, classes, iteration
from ..state.alternatives import parts_of, union
from ..state.arguments import Arguments
from ..state.machine import Machine
from ..state.values import ANYTHING, NONE, Class, Function, Instance, Method, Note, Values
from . import latent
from .demand import uses_one_of
from .pytest_fixtures import Fixtures, apply_marks
from .runner import Runner
from .watcher import Watcher


class Entries:
    def __init__(self, vm: Machine, watcher: Watcher) -> None:
        self._vm = vm
        self._coverage = watcher.coverage
        self._demand = watcher.demand
        self._leads = watcher.leads
        self._makers = watcher.makers
        self._rounds = watcher.rounds
        self._writes = watcher.writes
        self._relevance_of = watcher.leads.relevance_of
        self._runner = Runner(vm)
        self.wanted = vm.gate.wanted_in(vm.facts.source)

    def worth_entering(self, definitions: Iterable[Function | Class]) -> list[Function | Class]:
        return sorted((each for each in definitions if self._relevance_of(each) & self.wanted), key=self._is_mentioned)

    def enter(self, definition: Function | Class) -> None:
        if isinstance(definition, Class):
            # One that the module has deleted again is only a base for others.
            is_kept = "." in definition.qualname or definition.qualname in self._vm.main.attrs.slots
            if is_kept and not self._runner.is_only_a_base(definition, self._coverage.defined):
                self._rounds.settle_entry(partial(self._enter_methods, definition, None))
        elif self._coverage.claim(definition):
            callee = self._runner.as_collected(definition)
            self._call(callee, partial(self._call_function, callee))

    def enter_leftovers(self, nested: Iterable[Function | Class], callbacks: Iterable[Function | Method] = ()) -> None:
        """What the code that has just run made and did not call: methods of its objects, and nested definitions."""
        made, self._coverage.made = self._coverage.made, {}
        for cls, instance in made.items():
            if self.worth_entering([cls]):
                self._enter_methods(cls, instance)
        for definition in self.worth_entering([*nested, *(c for c in callbacks if isinstance(c, Function))]):
            self.enter(definition)
        for method in callbacks:
            if isinstance(method, Method) and isinstance(method.function, Function):
                if self.worth_entering([method.function]) and self._coverage.claim(method.function.original):
                    self._call(method.function, partial(calls.call, self._vm, (method,)))

    def _enter_methods(self, cls: Class, made: Instance | None) -> None:
        """On the object that the file has made, or else on a fresh one."""
        vm, coverage = self._vm, self._coverage
        self._demand.note_users_of_datasets(cls)
        methods = sorted(self._methods_worth_entering(cls), key=lambda method: self._is_mentioned(method[1]))
        if not any(coverage.is_pending(function.original, cls) for _, function in methods):
            return
        if self._runner.passes_over(cls):
            return
        with vm.heap.temporarily(), self._runner.running(cls):
            vm.frame.node = cls.site.node
            with vm.with_new_budget():
                if vm.in_test:
                    apply_marks(vm, (cls,))
                instances = (made,) if made else self._object_in_use(cls)
                for text in cls.entry.hooks if cls.entry else ():
                    library_expressions.evaluate(vm, text, {"self": instances})
            for name, function in methods:
                if name == "__init__" or not coverage.is_pending(function.original, cls):
                    continue
                coverage.reach(function.original, cls)
                if _restarts(made, function):
                    continue
                if self._demand.is_wanted(function) or self._demand.may_reach_workers(function, Arguments([instances])):
                    self._call(function, partial(self._call_method, instances, name), instances)
            for instance in instances:
                vm.observer.escaped(instance, depth=2)

    def _object_in_use(self, cls: Class) -> Values:
        vm = self._vm
        instances = classes.instantiate(vm, cls, Arguments.unknown())
        own = (base for base in cls.mro if isinstance(base, Class) and base.module.is_main)
        set_later = assumptions.objects.attributes_set_later(own)
        for instance in (value for value in instances if isinstance(value, Instance)):
            for name in sorted(set_later):
                if instance.attrs.slots.get(name) == NONE:
                    vm.heap.write(instance.attrs, name, NONE + ANYTHING)
        return instances

    def _methods_worth_entering(self, cls: Class) -> Iterable[tuple[str, Function]]:
        relevance = self._relevance_of(cls) & self.wanted
        for name, method in classes.methods_of(cls):
            if not method.original.module.is_main:
                if self._vm.in_test:
                    continue  # A test calls what it wants of its stand-ins.
                is_worth_it = self._relevance_of(method) & WORKERS or name in self._leads.names_of(cls)
                if is_worth_it and _is_a_helper(name, cls):
                    continue
            else:  # The gate cannot see what a method reaches through `self`.
                is_worth_it = relevance & WORKERS or (relevance and self._demand.is_wanted(method))
            if is_worth_it:
                yield name, method

    def _call_function(self, function: Function, arguments: Arguments) -> Values:
        results = calls.call(self._vm, (function,), arguments)
        if function.is_wrapper and self._coverage.is_pending(function.original):  # Its call was not seen.
            return calls.call(self._vm, (function.original,), arguments)
        return results

    def _call_method(self, instances: Values, name: str, arguments: Arguments) -> Values:
        found = attributes.get(self._vm, instances, name)
        is_property = all(isinstance(value, Instance) for value in found)
        held = set(_loaders_of(instances))
        results = found if is_property else calls.call(self._vm, found, arguments)
        stored = tuple(loader for loader in _loaders_of(instances) if loader not in held)
        return union(results, stored)  # A caller may read either.

    def _call(self, function: Function, call: Callable[[Arguments], Values], receivers: Values = ()) -> None:
        if not (self._runner.passes_over(function.original) or assumptions.forking.is_left_to_fork(function.original)):
            self._rounds.settle_entry(partial(self._call_once, function, call, receivers))

    def _call_once(self, function: Function, call: Callable[[Arguments], Values], receivers: Values) -> None:
        vm, coverage = self._vm, self._coverage
        if function.module.is_main:
            vm.frame.node = function.site.node
        outer, coverage.defined, coverage.made = coverage.defined, [], {}
        with (
            vm.heap.temporarily(),
            vm.with_new_budget(),
            self._makers.for_entry(),
            self._runner.running(function.original),
        ):
            vm.budget.begin_detour(vm.entry_share)
            for value in call(self._arguments_for(function, receivers)):
                for result in iteration.iterate(vm, (value,)).any if getattr(value, "paused", None) else (value,):
                    if isinstance(result, Instance):
                        vm.observer.escaped(result, depth=2)
                    if self.wanted & DATASETS and not vm.in_script:
                        latent.check(vm, coverage, result)
            coverage.reach(function)
            self.enter_leftovers(list(coverage.defined))
        coverage.defined = outer

    def _arguments_for(self, function: Function, receivers: Values) -> Arguments:
        if not self._vm.in_test or "<locals>" in function.original.qualname:
            return Arguments.unknown()
        fixtures = Fixtures(self._vm, function, receivers)
        fixtures.set_up(self._writes)
        return fixtures.arguments_for(function.original)

    def _is_mentioned(self, definition: Function | Class) -> bool:
        """What the file itself calls is better reached through its callers, which give it real arguments."""
        return self._vm.gate.is_named_again(self._vm.facts.source, definition.qualname.rpartition(".")[2])


def _is_a_helper(name: str, cls: Class) -> bool:
    """A private method that another one calls. That one decides whether it runs."""
    methods = (method for _, method in classes.methods_of(cls, with_overridden=True))
    is_private = name.startswith("_") and not name.endswith("__")
    return is_private and any(uses_one_of(method, {unmangle(name)}) for method in methods)


def _restarts(made: Instance | None, method: Function) -> bool:
    """A process starts once, so one that the file has started is not given to another method that would."""
    is_started = made is not None and made.role == "process" and bool(made.note(Note.STARTED))
    return is_started and uses_one_of(method, {"start"})


def _loaders_of(owners: Values) -> Iterator[Instance]:
    parts = (part for owner in owners if isinstance(owner, Instance) for part in parts_of(owner))
    return (part for part in parts if isinstance(part, Instance) and part.is_loader)
