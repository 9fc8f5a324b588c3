"""What a worker's imports do to set-up: some repeat it, and some, as those of Django's models, fail without it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ...index.questions import imported_by
from ...project.sources import Source
from ...syntax import dotted
from ..facts import Site
from ..imports import side_effects
from ..pickle.lookup import name_giver
from ..state.machine import Machine
from ..state.places import LibraryState, Slot
from .boundaries import Delivery
from .global_writes import GlobalWrites


def record(vm: Machine, writes: GlobalWrites, delivery: Delivery) -> None:
    """After the worker has run."""
    has_initializer = delivery.boundary.kind == "pool"
    sent = (site.source for site in delivery.looked_up)
    sent_first = (
        name_giver(definition).site.source
        for definition, (root, _) in delivery.pickled.by_name.items()
        if not has_initializer or root in ("initializer", "initargs")
    )
    imported = vm.project.with_imports((*sent, *writes.imported_by_worker()))
    for source in imported:
        side_effects.run(vm, source, vm.side_effects.catalogued(source))
    writes.worker_reads.update(_relied_on(vm, imported))
    # These are imported before any of the worker's own code can do the set-up.
    writes.by_worker -= _relied_on(vm, vm.project.with_imports(sent_first)).keys()


def _relied_on(vm: Machine, imported: list[Source]) -> dict[Slot, Site]:
    """Each set-up with the first statement that needs it."""
    needs = vm.imports.set_up_first
    packages = {name.partition(".")[0] for name in needs}
    found: dict[Slot, Site] = {}
    for source in imported:
        if len(found) < len(set(needs.values())) and not packages.isdisjoint(source.outline.packages):
            for name, site in _imported_or_extended(vm, source):
                if name in needs:
                    found.setdefault((LibraryState("set-up", needs[name]), None), site)
    return found


def _imported_or_extended(vm: Machine, source: Source) -> Iterator[tuple[str, Site]]:
    for statement in source.tree.body if source.tree else ():
        if isinstance(statement, ast.ClassDef):
            bases, _ = vm.references.resolve(source, map(dotted, statement.bases), own=False)
            yield from ((vm.catalog.canonical(base), Site(source, statement)) for base in bases)
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            yield from ((item.module, Site(source, statement)) for item in imported_by(statement))
