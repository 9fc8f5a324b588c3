"""The child run: do a worker's work in the state that importing left, and see what it lacks."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Hashable, Iterator
from contextlib import suppress

from .. import limits
from . import by_name, late_imports, recipes
from .facts import Crossing, Duplicate, Failure, Site, StaleRead
from .machine import DeadEnd, Frame, Machine, Phase
from .syntax import dotted, targets_of, text_of
from .unpickling import Unpickler
from .values import REST, Class, Const, Function, Import, Unknown, Values, Write
from .workers import Delivery


def run_deliveries(vm: Machine) -> None:
    """The heap must be as importing left it."""
    deliveries, vm.deliveries = vm.deliveries, {}
    for delivery in deliveries.values():
        _check_names(vm, delivery)
        lost = dict(_lost_writes(vm, delivery))
        if lost or vm.has_unshared_objects or any(not used_by_worker for used_by_worker, _ in vm.per_process_uses):
            with vm.heap.temporarily():
                _work(vm, delivery)
            vm.facts.stale_reads += _stale_reads(vm, delivery, lost)
            vm.facts.duplicates += _duplicates(vm, delivery)


def _check_names(vm: Machine, delivery: Delivery) -> None:
    for definition, (root, path) in delivery.pickled.by_name.items():
        named = by_name.name_giver(definition)
        if named.module.is_main and not vm.facts.is_run_again:
            is_missing = delivery.boundary.in_script
        else:
            is_missing = not by_name.look_up(vm, named) and not vm.facts.worker_exits_at_import
        if is_missing:
            failure = Failure("guarded", named.qualname, named.site, root, path)
            vm.facts.crossings.append(Crossing(delivery.boundary, failure))


def _work(vm: Machine, delivery: Delivery) -> None:
    outer = vm.frame, vm.phase, vm.in_script
    boundary = delivery.boundary
    vm.frame = Frame(vm.main, (boundary.handed + boundary.started)[-1], None, None)
    vm.phase, vm.in_script = Phase.WORKER, boundary.in_script
    vm.reads, vm.worker_writes, vm.empty_registries = {}, set(), {}
    try:
        with suppress(DeadEnd):
            unpickler = Unpickler(vm, delivery.pickled)
            variables = {name: unpickler.load(values) for name, values in delivery.variables.items()}
            vm.reads = {}  # A definition that unpickling cannot find has been reported as such.
            for text in delivery.runs:
                vm.frame.deadline = vm.steps + limits.CALL_STEPS
                recipes.evaluate(vm, text, variables)
    finally:
        vm.frame, vm.phase, vm.in_script = outer


def _lost_writes(vm: Machine, delivery: Delivery) -> Iterator[tuple[Hashable, Write]]:
    """What the parent has set, and importing does not."""
    for slot, writes in delivery.ledger.items():
        if vm.environment and slot in vm.set_from_environment:
            continue
        at_import = _writes_among(vm.import_ledger.get(slot, ()))
        for write in _writes_among(writes):
            is_deleted_again = not (write.values or at_import or late_imports.is_late(slot))
            tells_parent_from_child = "getpid()" in text_of(*write.site)
            if not (is_deleted_again or tells_parent_from_child or any(_has_same_effect(write, w) for w in at_import)):
                yield slot, write
                break


def _writes_among(values: Values) -> list[Write]:
    return [value for value in values if isinstance(value, Write)]


def _stale_reads(vm: Machine, delivery: Delivery, lost: dict[Hashable, Write]) -> Iterator[StaleRead]:
    boundary = delivery.boundary
    filled = {place for place, _ in vm.worker_writes if _is_container(place)}
    unpickled = (definition.site.source for definition in delivery.pickled.by_name)
    for registry, importing, site in late_imports.unfilled_registries(vm, lost, unpickled):
        if registry not in filled:
            yield StaleRead(boundary, _name_of(registry, REST), importing.site, site, True)
    reads_by_place = {slot[0]: site for slot, site in reversed(vm.reads.items()) if _may_be_a_setting(vm, *slot)}
    for slot, write in lost.items():
        assert isinstance(slot, tuple)
        place, key = slot
        read = reads_by_place.get(place) if key is REST else vm.reads.get(slot) or vm.reads.get((place, REST))
        if read and place not in filled and not vm.worker_writes & {slot, (place, REST)}:
            exists = slot in vm.import_ledger or place != vm.main.attrs.place
            yield StaleRead(boundary, _name_of(place, key), write.site, read, exists)


def _may_be_a_setting(vm: Machine, place: Hashable, key: Hashable) -> bool:
    """Whether a write under an unknown name may have been meant for this slot."""
    if isinstance(place, tuple):
        return key not in ("shape", "dtype")
    values = [value for write in _writes_among(vm.import_ledger.get((place, key), ())) for value in write.values]
    return not hasattr(builtins, str(key)) and not any(isinstance(v, Function | Class | Import) for v in values)


def _has_same_effect(write: Write, other: Write) -> bool:
    if all(isinstance(value, Const | Import) for value in write.values + other.values):
        return write.values == other.values
    return write.site == other.site or ast.dump(write.site.node) == ast.dump(other.site.node)


def _duplicates(vm: Machine, delivery: Delivery) -> Iterator[Duplicate]:
    handed_on = {value.origin for values in vm.environment.values() for value in values if isinstance(value, Unknown)}
    for in_worker, made in list(vm.per_process_uses):
        if in_worker:
            what, name, used = vm.per_process_uses.pop((True, made))
            # A scratch path of a worker's own is harmless, while a lock or queue of its own has no purpose.
            if what != "path" or ((False, made) in vm.per_process_uses and made not in handed_on):
                yield Duplicate(delivery.boundary, what, name or _variable_at(made), made, used)


def _is_container(place: Hashable) -> bool:
    return isinstance(place, tuple) and place[-1] == "items"


def _name_of(place: Hashable, key: Hashable) -> str:
    """How users would write the slot."""
    if not isinstance(place, tuple) or not place:
        return "globals()" if key is REST else str(key)
    if not isinstance(place[0], ast.stmt):
        return str(key) if len(place) != 2 else _name_of(*place) + ("" if key is REST else f".{key}")
    statement, _, purpose = place
    owner = getattr(statement, "name", "") or next(map(dotted, targets_of(statement)), "") or purpose
    return owner if key is REST or _is_container(place) else f"{owner}.{key}"


def _variable_at(site: Site) -> str:
    statements = site.source.tree.body if site.source.tree else []
    enclosing = (s for s in statements if s.lineno <= site.node.lineno <= (s.end_lineno or 0))
    return next((dotted(target) for statement in enclosing for target in targets_of(statement)), "")
