"""What imports do besides binding names. Lazy modules would never run it, so it is searched for when it matters."""

from __future__ import annotations

from collections.abc import Iterable

from ..project.outline import Statement
from ..project.sources import Source
from . import modules
from .machine import Machine
from .values import Table


def run_catalogued_effects(vm: Machine) -> None:
    """Set start methods, truncate files, make locks and register reducers, as the script's imports do."""
    if vm.imports_have_run:
        return
    vm.imports_have_run = True
    for source in vm.project.import_closure(vm.facts.source):
        _run(vm, source, vm.side_effects.catalogued(source))


def fill_registry(vm: Machine, table: Table) -> None:
    """Run the decorators and calls, anywhere in the script's imports, that may add to a module-level container."""
    owner = vm.lazy_statements.get(table.place[0]) if isinstance(table.place, tuple) else None
    if owner is None or owner in vm.searched_registries or vm.lazy_imports:
        return
    vm.searched_registries.add(owner)
    for source in vm.project.import_closure(vm.facts.source):
        _run(vm, source, vm.side_effects.registrations(source, owner))


def _run(vm: Machine, source: Source, chosen: Iterable[Statement]) -> None:
    spans = [(statement.line, statement.line + statement.code.count("\n")) for statement in chosen]
    if spans:
        module = modules.module_for(vm, vm.project.module_file(source))
        tree = modules.tree_of(vm, module)
        for index, node in enumerate(tree.body if tree else ()):
            if any(first <= node.lineno <= last for first, last in spans):
                modules.run_statement(vm, module, index)
