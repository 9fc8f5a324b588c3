"""Module-level containers that other modules fill as they are imported."""

from __future__ import annotations

from ..state.machine import Machine
from ..state.places import Made
from ..state.values import Class, Table
from . import side_effects


def fill(vm: Machine, table: Table) -> None:
    """Run the decorators and calls, anywhere in the script's imports, that may add to a module-level container."""
    owner = vm.imports.files.get(table.place.statement) if isinstance(table.place, Made) else None
    if owner is None or table.place is None or vm.imports.under_way:
        return
    if owner not in vm.imports.searched_registries:
        vm.imports.searched_registries.add(owner)
        for source in vm.project.import_closure(vm.facts.source):
            side_effects.run(vm, source, vm.side_effects.registrations(source, owner))
            if "__init_subclass__" in owner.outline.word_counts:
                side_effects.run(vm, source, vm.side_effects.subclasses(source, owner))
    if not table.slots:
        vm.observer.found_empty(table.place, owner)


def define_subclasses(vm: Machine, base: Class) -> None:
    """Run the class statements, anywhere in the script's imports, that may extend a class of the base's file."""
    owner = base.site.source
    for source in vm.project.import_closure(vm.facts.source) if not vm.imports.under_way else ():
        side_effects.run(vm, source, vm.side_effects.subclasses(source, owner))
