"""Latent findings: datasets, transforms and processes that a file offers to others, which may give them to workers."""

from __future__ import annotations

from contextlib import suppress
from itertools import chain

from ...catalog.schema import MEANT_FOR_WORKERS
from ..pickle.dump import Pickler
from ..python import calls, classes
from ..spawn import start_methods
from ..state.alternatives import present
from ..state.arguments import Arguments
from ..state.frames import DeadEnd
from ..state.machine import Machine
from ..state.values import NONE, Class, Instance, Library, Note, Value
from .coverage import Coverage


def check_globals(vm: Machine, coverage: Coverage) -> None:
    values = [value for values in vm.main.attrs.slots.values() for value in present(values)]
    # A base class is judged through the subclasses that the file gives it, which may mend what it does.
    bases = {base for value in values if isinstance(value, Class) for base in value.mro[1:]}
    for value in values:
        if value not in bases:
            check(vm, coverage, value)


def check(vm: Machine, coverage: Coverage, value: Value, depth: int = 2) -> None:
    if isinstance(value, Class):
        is_offered = value.entry is not None and value.entry.role in MEANT_FOR_WORKERS and value.module is vm.main
        if is_offered and value.site not in coverage.used_classes:
            vm.frame.node = value.site.node
            with vm.heap.temporarily(), vm.with_new_budget(), suppress(DeadEnd):
                # Options keep their defaults: one that users must ask for may be meant for a single process.
                for instance in classes.instantiate(vm, value, Arguments([])):
                    check(vm, coverage, instance)
    elif isinstance(value, Instance) and value.role in MEANT_FOR_WORKERS and not value.note(Note.STARTED):
        context = next((base.context for base in value.mro if isinstance(base, Library) and base.context), NONE)
        if start_methods.may_all_be_forked(start_methods.methods_of(vm, value.context or context)):
            return
        with vm.heap.temporarily(), suppress(DeadEnd):
            calls.call_special(vm, value, "__len__", Arguments([]))
            pickler = Pickler(vm, value.site)
            pickler.dump("self", (value,))
            vm.observer.offered(tuple(pickler.unseen))
            vm.observer.required(tuple(pickler.doubts))
            vm.observer.doubted(pickler.route)
            vm.facts.latent += pickler.failures
    elif isinstance(value, Instance) and value.items is not None and depth:
        for item in list(chain(*value.items.slots.values())):
            check(vm, coverage, item, depth - 1)
