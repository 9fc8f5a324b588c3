"""What imports do besides binding names. Lazy modules would never run it, so it is searched for when it matters."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from ... import limits
from ...project.outline import Imported, Statement
from ...project.sources import Source
from ...syntax import statements_in, tests_module_name
from ..facts import Site
from ..state.machine import Machine, Phase
from ..state.values import Table
from . import modules


def run_catalogued_effects(vm: Machine) -> None:
    """Set start methods, truncate files, make locks and register reducers, as the script's imports do."""
    if vm.imports.effects_have_run:
        return
    vm.imports.effects_have_run = True
    for source in vm.side_effects.behind(vm.facts.source):
        _run(vm, source, vm.side_effects.catalogued(source))


def locate_imports(vm: Machine, tree: ast.Module) -> None:
    """Say through which of its import statements the checked file runs each file that has an effect."""
    facts = vm.facts
    stacks = [boundary.started for boundary in facts.starts_at_import]
    stacks += [effect.stack for effect in facts.effects] + [clash.stack for clash in facts.clashes]
    wanted = {stack[-1].source for stack in stacks} - {facts.source}
    unguarded = (node for node in tree.body if not (isinstance(node, ast.If) and tests_module_name(node.test)))
    for statement in statements_in(unguarded) if wanted else ():
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for source in wanted.intersection(vm.project.import_closure(facts.source, _imported_by(statement))):
                facts.imports.setdefault(source, Site(facts.source, statement))


def _imported_by(statement: ast.Import | ast.ImportFrom) -> list[Imported]:
    if isinstance(statement, ast.Import):
        return [Imported(alias.name, "") for alias in statement.names]
    return [Imported("." * statement.level + (statement.module or ""), alias.name) for alias in statement.names]


def fill_registry(vm: Machine, table: Table) -> None:
    """Run the decorators and calls, anywhere in the script's imports, that may add to a module-level container."""
    owner = vm.imports.files.get(table.place[0]) if isinstance(table.place, tuple) else None
    if owner is None or vm.imports.under_way:
        return
    if owner not in vm.imports.searched_registries:
        vm.imports.searched_registries.add(owner)
        for source in vm.project.import_closure(vm.facts.source):
            if vm.imports.searched_files < limits.SEARCHED_FILES:
                _run(vm, source, vm.side_effects.registrations(source, owner))
    if vm.phase is Phase.WORKER and not table.slots:
        vm.ledger.empty_registries.setdefault(table.place, (owner, vm.site()))


def _run(vm: Machine, source: Source, chosen: Iterable[Statement]) -> None:
    spans = [(statement.line, statement.line + statement.code.count("\n")) for statement in chosen]
    if spans and source.path != vm.facts.source.path and vm.imports.searched_files < limits.SEARCHED_FILES:
        vm.imports.searched_files += 1
        module = modules.module_for(vm, vm.project.module_file(source))
        tree = modules.tree_of(vm, module)
        for index, node in enumerate(tree.body if tree else ()):
            if any(first <= node.lineno <= last for first, last in spans):
                modules.run_statement(vm, module, index)
