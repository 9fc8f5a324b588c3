"""From the paths that users name to the files to check."""

from __future__ import annotations

import contextlib
import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..project.roots import ancestors, is_within, project_root
from ..settings import Settings, project_settings
from .patterns import Patterns, covers, matches
from .tracked import tracked_though_ignored

_SUFFIXES = (".py", ".pyw", ".ipynb")
_SKIPPED_FOLDERS = {
    *(".git", ".hg", ".svn", ".direnv", ".eggs", ".ipynb_checkpoints", ".nox", ".pixi", ".tox", ".venv"),
    *("__pycache__", "__pypackages__", "node_modules", "site-packages"),
}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_SHEBANG = re.compile(rb"#![^\n]*(?:\bpy(?:thon|py)[\d.]*\b|\buv run .*--script)")
_LONGEST_SHEBANG = 256


def is_source(path: str) -> bool:
    """By its suffix, or if it has none by its shebang."""
    if suffix := os.path.splitext(path)[1]:
        return suffix.lower() in _SUFFIXES
    try:
        with open(path, "rb") as file:
            return _SHEBANG.match(file.read(_LONGEST_SHEBANG)) is not None
    except OSError:
        return False


def find_files(
    paths: Iterable[str], settings: Settings, force_exclude: bool = False, accepts: Callable[[str], bool] = is_source
) -> list[str]:
    """The real paths of the files at or under `paths`, sorted. Raises OSError and SettingsError.

    A path that is named counts whatever its suffix, and whatever excludes it unless `force_exclude` is set.
    A folder that cannot be listed is given as if it were a file, so that checking it gives SPN001.
    """
    found: set[str] = set()
    for named in paths:
        if not os.path.exists(named):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), named)
        path = os.path.realpath(named)
        if force_exclude and is_excluded(path, settings):
            continue
        if os.path.isdir(path):
            found.update(_walk(path, settings, accepts))
        else:
            found.add(path)
    return sorted(found)


def is_excluded(path: str, settings: Settings) -> bool:
    """Whether the `exclude` setting covers this real path, which need not exist."""
    return covers(_Filter.around(path, settings).excludes, path)


def _walk(top: str, settings: Settings, accepts: Callable[[str], bool]) -> Iterator[str]:
    pending = [(top, _Filter.around(top, settings))]
    has_ignored = False
    while pending:
        folder, outer = pending.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError:
            yield folder
            continue
        inner = outer.entering(folder)
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            is_wanted = not _is_foreign(entry.path) if is_folder else _is_file(entry) and accepts(entry.path)
            if not is_wanted or matches(inner.excludes, entry.path, is_folder):
                continue
            if matches(inner.gitignores, entry.path, is_folder):
                has_ignored = True
            elif is_folder:
                pending.append((entry.path, inner))
            else:
                yield os.path.realpath(entry.path)
    for path in tracked_though_ignored(top) if has_ignored else ():
        if os.path.isfile(path) and accepts(path) and not _is_left_out(path, top, settings):
            yield os.path.realpath(path)


def _is_left_out(path: str, top: str, settings: Settings) -> bool:
    """Whether a walk from `top` would miss the file for another reason than a `.gitignore`."""
    excludes = _Filter.around(path, settings).excludes
    folders = (folder for folder in ancestors(os.path.dirname(path)) if not is_within(top, folder))
    return matches(excludes, path, False) or any(_is_foreign(f) or matches(excludes, f, True) for f in folders)


def _is_foreign(folder: str) -> bool:
    is_skipped = os.path.basename(folder) in _SKIPPED_FOLDERS
    return is_skipped or any(os.path.exists(Path(folder, mark)) for mark in _ENVIRONMENT_MARKS)


def _is_file(entry: os.DirEntry[str]) -> bool:
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()


class _Filter(NamedTuple):
    """What is left out of one folder, by patterns from it and from the folders above."""

    gitignores: tuple[Patterns, ...]
    excludes: tuple[Patterns, ...]
    configured: tuple[str, ...] | None
    """The `exclude` of the nearest `pyproject.toml`; None where the caller's own takes its place."""

    @classmethod
    def around(cls, path: str, settings: Settings) -> _Filter:
        """The filter of the folder that holds `path`."""
        if settings.exclude is None:
            found = cls((), (), ())
        else:
            found = cls((), (Patterns.of_setting(os.path.realpath(os.getcwd()), settings.exclude),), None)
        _, *above = ancestors(path)
        root = project_root(path)
        for folder in reversed(above):
            if is_within(folder, root):
                found = found.entering(folder)
        return found

    def entering(self, folder: str) -> _Filter:
        gitignores, excludes, configured = self
        if os.path.exists(Path(folder, ".git")):
            gitignores = ()
        for file in (Path(folder, ".git", "info", "exclude"), Path(folder, ".gitignore")):
            with contextlib.suppress(OSError):
                lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
                gitignores += (Patterns.parse(folder, lines),)
        if configured is not None and os.path.isfile(Path(folder, "pyproject.toml")):
            exclude = project_settings(folder).exclude or ()
            if exclude != configured:  # If they are equal they are inherited, and stay relative to where they stand.
                excludes, configured = (*excludes, Patterns.of_setting(folder, exclude)), exclude
        return _Filter(gitignores, excludes, configured)
