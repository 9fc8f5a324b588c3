"""Comparing what the parent wrote with what a worker read."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Hashable, Iterator

from ...index.questions import text_of
from ...syntax import dotted, targets_of
from ..facts import StaleRead
from ..imports import registries
from ..state.machine import Machine
from ..state.values import REST, Class, Const, Function, Import, Values, Write
from .boundaries import Delivery


def lost_writes(vm: Machine, delivery: Delivery) -> Iterator[tuple[Hashable, Write]]:
    """What the parent has set, and importing does not."""
    for slot, writes in delivery.parent_writes.items():
        if vm.ledger.environment and slot in vm.ledger.from_environment:
            continue
        at_import = _writes_among(vm.ledger.import_writes.get(slot, ()))
        for write in _writes_among(writes):
            is_deleted_again = not (write.values or at_import or registries.is_late(slot))
            tells_parent_from_child = "getpid()" in text_of(*write.site)
            if not (is_deleted_again or tells_parent_from_child or any(_has_same_effect(write, w) for w in at_import)):
                yield slot, write
                break


def stale_reads(vm: Machine, delivery: Delivery, lost: dict[Hashable, Write]) -> Iterator[StaleRead]:
    boundary, reads, writes = delivery.boundary, vm.ledger.worker_reads, vm.ledger.worker_writes
    filled = {place for place, _ in writes if _is_container(place)}
    unpickled = (definition.site.source for definition in delivery.pickled.by_name)
    for registry, importing, site in registries.unfilled_registries(vm, lost, unpickled):
        if registry not in filled:
            yield StaleRead(boundary, _name_of(registry, REST), importing.site, site, True)
    first_reads = {slot[0]: slot for slot in reversed(reads) if _may_be_a_setting(vm, *slot)}
    for slot, write in lost.items():
        assert isinstance(slot, tuple)
        place, key = slot
        read = first_reads.get(place) if key is REST else next((s for s in (slot, (place, REST)) if s in reads), None)
        if read and place not in filled and not writes & {slot, read, (place, REST)}:
            named = read if key is REST and not isinstance(place, tuple) else slot
            exists = named in vm.ledger.import_writes or isinstance(place, tuple)
            yield StaleRead(boundary, _name_of(*named), write.site, reads[read], exists)


def _writes_among(values: Values) -> list[Write]:
    return [value for value in values if isinstance(value, Write)]


def _may_be_a_setting(vm: Machine, place: Hashable, key: Hashable) -> bool:
    """Whether a write under an unknown name may have been meant for this slot."""
    if isinstance(place, tuple):
        return key not in ("shape", "dtype")
    values = [value for write in _writes_among(vm.ledger.import_writes.get((place, key), ())) for value in write.values]
    return not hasattr(builtins, str(key)) and not any(isinstance(v, Function | Class | Import) for v in values)


def _has_same_effect(write: Write, other: Write) -> bool:
    if all(isinstance(value, Const | Import) for value in write.values + other.values):
        return write.values == other.values
    return write.site == other.site or ast.dump(write.site.node) == ast.dump(other.site.node)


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
