"""The child run: do a worker's work in the state that importing left, and see what it lacks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ... import limits
from ...syntax import dotted, targets_of
from ..facts import Crossing, Duplicate, Failure, Site
from ..libraries import expressions as library_expressions
from ..pickle import lookup
from ..pickle.load import Unpickler
from ..state.frames import DeadEnd, Frame
from ..state.machine import Machine, Phase
from ..state.values import Unknown
from . import lost_globals
from .boundaries import Delivery


def run_deliveries(vm: Machine) -> None:
    """The heap must be as importing left it."""
    deliveries, vm.traffic.deliveries = vm.traffic.deliveries, {}
    for delivery in deliveries.values():
        _check_names(vm, delivery)
        lost = dict(lost_globals.lost_writes(vm, delivery))
        if lost or vm.unshared.has_objects or any(not in_worker for in_worker, _ in vm.unshared.uses):
            with vm.heap.temporarily():
                _work(vm, delivery)
            vm.facts.stale_reads += lost_globals.stale_reads(vm, delivery, lost)
            vm.facts.duplicates += _duplicates(vm, delivery)


def _check_names(vm: Machine, delivery: Delivery) -> None:
    for definition, (root, path) in delivery.pickled.by_name.items():
        named = lookup.name_giver(definition)
        if named.module.is_main and not vm.facts.is_run_again:
            is_missing = delivery.boundary.in_script
        else:
            is_missing = not lookup.look_up(vm, named) and not vm.facts.worker_exits_at_import
        if is_missing:
            failure = Failure("guarded", named.qualname, named.site, root, path)
            vm.facts.crossings.append(Crossing(delivery.boundary, failure))


def _work(vm: Machine, delivery: Delivery) -> None:
    outer = vm.frame, vm.phase, vm.in_script
    boundary = delivery.boundary
    vm.frame = Frame(vm.main, (boundary.handed + boundary.started)[-1], None, None)
    vm.phase, vm.in_script = Phase.WORKER, boundary.in_script
    vm.ledger.worker_reads, vm.ledger.worker_writes, vm.ledger.empty_registries = {}, set(), {}
    try:
        with suppress(DeadEnd):
            unpickler = Unpickler(vm, delivery.pickled)
            variables = {name: unpickler.load(values) for name, values in delivery.variables.items()}
            vm.ledger.worker_reads = {}  # A definition that unpickling cannot find has been reported as such.
            for text in delivery.runs:
                vm.frame.deadline = vm.steps + limits.WORKER_STEPS
                library_expressions.evaluate(vm, text, variables)
    finally:
        vm.frame, vm.phase, vm.in_script = outer


def _duplicates(vm: Machine, delivery: Delivery) -> Iterator[Duplicate]:
    handed_on = {
        value.origin for values in vm.ledger.environment.values() for value in values if isinstance(value, Unknown)
    }
    for in_worker, made in list(vm.unshared.uses):
        if in_worker:
            what, name, used = vm.unshared.uses.pop((True, made))
            # A scratch path of a worker's own is harmless, while a lock or queue of its own has no purpose.
            if what != "path" or ((False, made) in vm.unshared.uses and made not in handed_on):
                yield Duplicate(delivery.boundary, what, name or _variable_at(made), made, used)


def _variable_at(site: Site) -> str:
    statements = site.source.tree.body if site.source.tree else []
    enclosing = (s for s in statements if s.lineno <= site.node.lineno <= (s.end_lineno or 0))
    return next((dotted(target) for statement in enclosing for target in targets_of(statement)), "")
