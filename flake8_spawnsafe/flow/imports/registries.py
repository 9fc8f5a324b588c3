"""Registries that are filled by an import which only the parent runs, as in `def main(): import plugins`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from ...project.outline import Imported
from ...project.sources import Source
from ..facts import Site
from ..state.machine import Machine, Phase
from ..state.values import Write

_LATE = "late import"
"""The place, in the ledger, of the files that such imports run."""


def note(vm: Machine, imported: Imported) -> None:
    """An import statement is being run."""
    if vm.importing is None and vm.phase is not Phase.REIMPORT:
        for source in vm.project.sources_run_by([imported], vm.frame.source):
            vm.note_write(_LATE, source, ())


def is_late(slot: Hashable) -> bool:
    return isinstance(slot, tuple) and slot[0] == _LATE


def unfilled_registries(
    vm: Machine, lost: dict[Hashable, Write], unpickled: Iterable[Source]
) -> Iterator[tuple[Hashable, Write, Site]]:
    """After a worker has run: each container that it found empty, the import that fills it, and the read."""
    if not vm.ledger.empty_registries:
        return
    own = (key for place, key in vm.ledger.worker_writes if place == _LATE and isinstance(key, Source))
    in_child = {source for root in (vm.facts.source, *unpickled, *own) for source in _with_imports(vm, root)}
    for slot, write in lost.items():
        if isinstance(slot, tuple) and isinstance(slot[1], Source):
            sources = [source for source in _with_imports(vm, slot[1]) if source not in in_child]
            for place, (owner, read) in vm.ledger.empty_registries.items():
                if any(source is not owner and vm.side_effects.registrations(source, owner) for source in sources):
                    yield place, write, read


def _with_imports(vm: Machine, source: Source) -> list[Source]:
    return [source, *vm.project.import_closure(source)]
