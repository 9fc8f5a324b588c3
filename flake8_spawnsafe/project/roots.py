"""Where a project begins, and the folders from which a file's imports are looked up."""

from __future__ import annotations

import os
from collections.abc import Iterator

_REPOSITORY_MARKS = (".git", ".hg")
_PACKAGING_MARKS = ("pyproject.toml", "setup.py", "setup.cfg")


def project_root(folder: str) -> str:
    """The repository; else the nearest packaged project; else the working directory, or the top package's parent."""
    for marks in (_REPOSITORY_MARKS, _PACKAGING_MARKS):
        for ancestor in ancestors(folder):
            if any(os.path.exists(os.path.join(ancestor, mark)) for mark in marks):
                return ancestor
    outside_packages = next((above for above in ancestors(folder) if not is_package(above)), folder)
    working_directory = os.path.realpath(os.getcwd())
    return working_directory if is_within(outside_packages, working_directory) else outside_packages


def ancestors(folder: str) -> Iterator[str]:
    """The folder itself, then each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def is_repository(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, mark)) for mark in _REPOSITORY_MARKS)


def is_package(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "__init__.py"))


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))
