"""Module-level containers that other modules fill as they are imported."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from ... import limits
from ...index.gate import DATASETS
from ...project.outline import Statement
from ...project.sources import Source
from ..state.machine import Machine
from ..state.places import Made
from ..state.values import Class, Table
from . import side_effects


def fill(vm: Machine, table: Table, keys: Iterable[str] = ()) -> None:
    """Run the decorators and calls, anywhere in the script's imports, that may add to a module-level container."""
    owner = vm.imports.files.get(table.place.statement) if isinstance(table.place, Made) else None
    if owner is None or table.place is None or vm.imports.under_way:
        return
    if owner not in vm.imports.unrun_registrations:
        found = vm.side_effects.additions(vm.project.import_closure(vm.facts.source), owner)
        vm.imports.unrun_registrations[owner] = found
        if len(found) <= limits.REGISTRATIONS:
            _run(vm, found)
            found.clear()
    if crowd := vm.imports.unrun_registrations[owner]:
        vm.hit_limit(f"the limit of {limits.REGISTRATIONS} registrations")
        _run(vm, (item for item in crowd if _is_worth_running(vm, *item, set(keys))))
    elif not table.slots:
        vm.observer.found_empty(table.place, owner)


def define_subclasses(vm: Machine, base: Class) -> None:
    """Run the class statements, anywhere in the script's imports, that may extend a class of the base's file."""
    owner = base.site.source
    for source in vm.project.import_closure(vm.facts.source) if not vm.imports.under_way else ():
        side_effects.run(vm, source, vm.side_effects.subclasses(source, owner))


def _is_worth_running(vm: Machine, source: Source, statement: Statement, keys: set[str]) -> bool:
    """Of a crowded registry: what is asked for by name, or else the datasets."""
    if keys:
        return not keys.isdisjoint(statement.binds())
    return any(vm.gate.of_name(source, base) & DATASETS for base in statement.bases)


def _run(vm: Machine, registrations: Iterable[tuple[Source, Statement]]) -> None:
    for source, items in groupby(registrations, key=itemgetter(0)):
        side_effects.run(vm, source, [statement for _, statement in items])
