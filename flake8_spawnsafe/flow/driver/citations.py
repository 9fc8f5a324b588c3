"""Through which of its import statements the checked file comes by each file that a finding will cite."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from ...index.questions import imported_by
from ...syntax import all_statements, statements_in, tests_module_name
from ..facts import Site
from ..state.machine import Machine


def locate_imports(vm: Machine, tree: ast.Module) -> None:
    facts = vm.facts
    stacks = [boundary.started for boundary in facts.starts_at_import]
    stacks += [effect.stack for effect in facts.effects] + [clash.stack for clash in facts.clashes]
    if run_at_import := {stack[-1].source.path for stack in stacks} - {facts.source.path}:
        unguarded = statements_in(node for node in tree.body if not tests_module_name(node))
        _locate(vm, run_at_import, (statement for statement in unguarded if not _is_put_off(vm, statement)))
    if facts.unreadable:
        _locate(vm, set(facts.unreadable), all_statements(tree))


def _is_put_off(vm: Machine, statement: ast.stmt) -> bool:
    """Whether it is a lazy import that importing the file does not use."""
    if not (isinstance(statement, ast.Import | ast.ImportFrom) and getattr(statement, "is_lazy", False)):
        return False
    return set(imported_by(statement)).isdisjoint(vm.facts.source.outline.at_import)


def _locate(vm: Machine, paths: set[str], statements: Iterable[ast.stmt]) -> None:
    script = vm.facts.source
    for statement in statements:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            imported = imported_by(statement)
            closure = (source.path for source in vm.project.import_closure(script, imported))
            for path in paths.intersection((*vm.project.files_run_by(imported, script), *closure)):
                vm.facts.imports.setdefault(path, Site(script, statement))
