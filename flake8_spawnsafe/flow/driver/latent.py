"""Datasets, transforms and processes that a file offers to others, which may well hand them to workers."""

from __future__ import annotations

from contextlib import suppress

from ..pickle.dump import Pickler
from ..python import calls, classes
from ..python.arguments import Arguments
from ..spawn import start_methods
from ..spawn.boundaries import OFFERED_ROLES
from ..state.frames import DeadEnd
from ..state.machine import Machine
from ..state.values import NONE, Class, Instance, Library, Value, present
from . import demand


def offer_globals(vm: Machine) -> None:
    values = [value for values in vm.main.attrs.slots.values() for value in present(values)]
    # A base class is judged through the subclasses that the file gives it, which may mend what it does.
    bases = {base for value in values if isinstance(value, Class) for base in value.mro[1:]}
    for value in values:
        if value not in bases:
            offer(vm, value)


def offer(vm: Machine, value: Value, depth: int = 2) -> None:
    if isinstance(value, Class):
        is_offered = value.entry is not None and value.entry.role in OFFERED_ROLES and value.module is vm.main
        if is_offered and value.site not in vm.coverage.used_classes:
            vm.frame.node = value.site.node
            with vm.heap.temporarily(), suppress(DeadEnd):
                # Options keep their defaults: one that users must ask for may be meant for a single process.
                for instance in classes.instantiate(vm, value, Arguments([])):
                    offer(vm, instance)
    elif isinstance(value, Instance) and value.role in OFFERED_ROLES:
        context = next((base.context for base in value.mro if isinstance(base, Library) and base.context), NONE)
        if start_methods.is_forked(vm, value.arguments.get("context", context)):
            return
        with vm.heap.temporarily(), suppress(DeadEnd):
            calls.call_special(vm, value, "__len__", Arguments([]))
            pickler = Pickler(vm, value.site)
            pickler.dump("self", (value,))
            demand.need(vm, tuple(pickler.unseen))
            vm.facts.offered += pickler.failures
    elif isinstance(value, Instance) and value.items is not None and depth:
        for values in list(value.items.slots.values()):
            for item in values:
                offer(vm, item, depth - 1)
