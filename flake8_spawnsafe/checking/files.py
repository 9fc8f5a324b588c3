"""From the paths that users name to the files to check."""

from __future__ import annotations

import contextlib
import errno
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from ..project.roots import ancestors, is_within, project_root
from ..settings import Settings, project_settings

_SUFFIXES = (".py", ".pyw", ".ipynb")
_SKIPPED_FOLDERS = {
    *(".git", ".hg", ".svn", ".direnv", ".eggs", ".ipynb_checkpoints", ".nox", ".pixi", ".tox", ".venv"),
    *("__pycache__", "__pypackages__", "node_modules", "site-packages"),
}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# pathspec lets a pattern match all that lies below a match, which git does not, and so gets `!folder` wrong.
# With this mark at the end of both, a pattern matches only the path itself.
_END = "\0"


def find_files(paths: Iterable[str], settings: Settings, force_exclude: bool = False) -> list[str]:
    """The real paths of the files at or under `paths`, sorted. Raises OSError and SettingsError.

    A path that is named counts whatever its suffix, and whatever excludes it unless `force_exclude` is set.
    """
    found: set[str] = set()
    for named in paths:
        if not os.path.exists(named):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), named)
        path = os.path.realpath(named)
        if force_exclude and is_excluded(path, settings):
            continue
        if os.path.isdir(path):
            found.update(_walk(path, _Filter.around(path, settings)))
        else:
            found.add(path)
    return sorted(found)


def is_excluded(path: str, settings: Settings) -> bool:
    """Whether the `exclude` setting covers this real path, which need not exist."""
    excludes = _Filter.around(path, settings).excludes
    return any(_matches(excludes, part, part != path or os.path.isdir(path)) for part in ancestors(path))


def _walk(top: str, outer: _Filter) -> Iterator[str]:
    pending = [(top, outer)]
    while pending:
        folder, outer = pending.pop()
        inner = outer.entering(folder)
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                if not _is_foreign(entry) and not inner.rejects(entry.path, is_folder=True):
                    pending.append((entry.path, inner))
            elif _is_source(entry) and not inner.rejects(entry.path, is_folder=False):
                yield os.path.realpath(entry.path)


def _is_foreign(folder: os.DirEntry[str]) -> bool:
    return folder.name in _SKIPPED_FOLDERS or any(os.path.exists(Path(folder, mark)) for mark in _ENVIRONMENT_MARKS)


def _is_source(entry: os.DirEntry[str]) -> bool:
    return entry.name.lower().endswith(_SUFFIXES) and os.path.isfile(entry)


class _Patterns(NamedTuple):
    """Patterns in the syntax of `.gitignore`, and the folder to which they are relative."""

    folder: str
    spec: GitIgnoreSpec

    @classmethod
    def parse(cls, folder: str, lines: Iterable[str]) -> _Patterns:
        patterns: list[Any] = []  # Their class has another name in each release of pathspec.
        for line in lines:
            pattern = re.sub(r"(?<=/\*\*)(?=/?$)", "/*", line.rstrip())
            marked = f"{pattern[:-1]}{_END}/" if pattern.endswith("/") else pattern + _END
            with contextlib.suppress(ValueError):  # Like git, take a malformed pattern to match nothing.
                patterns += GitIgnoreSpec.from_lines([marked]).patterns
        return cls(folder, GitIgnoreSpec(patterns))

    @classmethod
    def of_setting(cls, folder: str, exclude: Iterable[str]) -> _Patterns:
        """People also write `./build`, and their shells `/home/me/project/build`, for what git calls `/build`."""
        lines = (line.replace(os.path.join(folder, ""), "./", 1) for line in exclude)
        return cls.parse(folder, (line[1:] if line.startswith("./") else line for line in lines))

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether the last pattern that matches leaves the path out; None if none matches."""
        if is_within(self.folder, path):
            return None
        relative = path.removeprefix(os.path.join(self.folder, ""))
        return self.spec.check_file(relative + _END + ("/" if is_folder else "")).include


def _matches(layers: tuple[_Patterns, ...], path: str, is_folder: bool) -> bool:
    """The innermost patterns that speak of the path decide."""
    verdicts = (patterns.verdict(path, is_folder) for patterns in reversed(layers))
    return next((verdict for verdict in verdicts if verdict is not None), False)


class _Filter(NamedTuple):
    """What is left out of one folder, by patterns from it and from the folders above."""

    gitignores: tuple[_Patterns, ...]
    excludes: tuple[_Patterns, ...]
    configured: tuple[str, ...] | None
    """The `exclude` of the nearest `pyproject.toml`; None where the caller's own takes its place."""

    @classmethod
    def around(cls, path: str, settings: Settings) -> _Filter:
        """The filter of the folder that holds `path`."""
        if settings.exclude is None:
            found = cls((), (), ())
        else:
            found = cls((), (_Patterns.of_setting(os.path.realpath(os.getcwd()), settings.exclude),), None)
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
            if os.path.isfile(file):
                lines = file.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
                gitignores += (_Patterns.parse(folder, lines),)
        if configured is not None and os.path.isfile(Path(folder, "pyproject.toml")):
            exclude = project_settings(folder).exclude or ()
            if exclude != configured:  # If they are equal they are inherited, and stay relative to where they stand.
                excludes, configured = (*excludes, _Patterns.of_setting(folder, exclude)), exclude
        return _Filter(gitignores, excludes, configured)

    def rejects(self, path: str, is_folder: bool) -> bool:
        return _matches(self.excludes, path, is_folder) or _matches(self.gitignores, path, is_folder)
