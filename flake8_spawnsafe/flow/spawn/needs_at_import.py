"""Modules that cannot be imported before some set-up is done, as those with Django's models."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from ...index.questions import imported_by
from ...project.sources import Source
from ...syntax import dotted
from ..facts import Site
from ..state.machine import Machine
from ..state.places import LibraryState, Slot


def relied_on(vm: Machine, imported: Iterable[Source]) -> Iterator[tuple[Slot, Site]]:
    """The set-ups that these imports need, each with the first statement that does."""
    needs = vm.imports.set_up_first
    packages = {name.partition(".")[0] for name in needs}
    sources = (each for root in imported for each in (root, *vm.project.import_closure(root)))
    missing = set(needs.values())
    for source in dict.fromkeys(sources) if needs else ():
        for statement in source.tree.body if missing and packages & {*source.outline.packages} and source.tree else ():
            for what in missing & {needs.get(name) for name in _imported_or_extended(vm, source, statement)}:
                missing.remove(what)
                yield (LibraryState("set-up", what), None), Site(source, statement)


def _imported_or_extended(vm: Machine, source: Source, statement: ast.stmt) -> Iterable[str]:
    if isinstance(statement, ast.ClassDef):
        bases, _ = vm.references.resolve(source, map(dotted, statement.bases), own=False)
        return map(vm.catalog.canonical, bases)
    return (
        [item.module for item in imported_by(statement)] if isinstance(statement, ast.Import | ast.ImportFrom) else []
    )
