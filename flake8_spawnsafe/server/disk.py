"""Noticing that files have changed on disk, which not every editor reports."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ..project.imports import Project
from ..project.sources import SourceCache
from ..settings import folders_up_to_top

_SETTINGS_FILES = ("pyproject.toml", "setup.cfg", "setup.py")


class DiskWatch:
    def __init__(self) -> None:
        self.imported: set[str] = set()
        """Each file that a check has ever read for an import."""
        self.cache = SourceCache()
        self._states: dict[str, object] = {}

    def note_check(self, path: str, project: Project) -> None:
        """Watch all that the check of this file may have depended on."""
        self.cache = project.cache
        self.imported.update(source.path for source in project.cache.sources())
        folders = {os.path.dirname(file) for file in (path, *self.imported)}.union(project.settings.source_roots or ())
        folders = {above for folder in folders - self._states.keys() for above in folders_up_to_top(folder)}
        self._watch(folders)
        self._watch(os.path.join(folder, name) for folder in folders for name in _SETTINGS_FILES)
        self._watch(project.settings.catalog or ())

    def has_changed(self) -> bool:
        """Since this was last asked."""
        if self.cache.forget_changed() or any(_state(path) != state for path, state in self._states.items()):
            self._states.clear()
            return True
        return False

    def _watch(self, paths: Iterable[str]) -> None:
        self._states.update((path, _state(path)) for path in paths if path not in self._states)


def _state(path: str) -> object:
    """Of a folder, the names that can be imported: its time also changes with an editor's own files."""
    try:
        if os.path.isdir(path):
            names = (name.removesuffix(".py") for name in os.listdir(path))
            return hash(frozenset(filter(str.isidentifier, names)))
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
