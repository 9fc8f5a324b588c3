"""The files that may use a given one, however indirectly. It errs towards too many, which costs only time."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator

from ..analysis import Run
from ..project.workspaces import outermost_root
from ..settings import Settings
from .files import find_files, is_source
from .mentions import ALL, Mentions, is_config, module_path

_ANYWHERE = "?"


def importers_of(paths: Collection[str], settings: Settings) -> list[str]:
    """Among the files that a check of the whole project would take. Raises SettingsError.

    An `__init__.py` often imports its whole package. Those who take other names from it are left out, unless
    something may have been registered on the way.
    """
    roots = set(map(outermost_root, {os.path.dirname(path) for path in paths}))
    files = find_files(roots, settings, accepts=lambda path: is_config(path) or is_source(path))
    index = Mentions(Run(settings), {*paths, *files})
    # For each file, the names under which it has the given files' code. _ANYWHERE stands for a registry.
    reached: dict[str, set[str]] = {path: set() for path in paths}
    pending = dict.fromkeys(paths)
    while pending:
        path, _ = pending.popitem()
        for importer, names in _handed_on(index, path, reached[path], is_given=path in paths):
            if importer not in reached or not names <= reached[importer]:
                reached.setdefault(importer, set()).update(names)
                pending[importer] = None
    return sorted(path for path in reached if path not in paths and not is_config(path))


def _handed_on(index: Mentions, path: str, names: set[str], is_given: bool) -> Iterator[tuple[str, set[str]]]:
    """Each importer that gets some of the code which the file has under `names`, and the names that it gets."""
    mentions = list(index.mentions(path))
    exports = index.exports(path) if mentions and _ANYWHERE not in names else None
    if exports is None or exports.may_register:
        yield from ((mention.importer.path, {_ANYWHERE}) for mention in mentions)
        return
    is_selective = exports.only_imports and not is_given
    offered = {module_path(path).name, *exports.names, *names}
    for importer, _, taken in mentions:
        if taken == ALL or taken in offered or not is_selective:
            yield importer.path, offered if taken == ALL else {taken} - {""}
