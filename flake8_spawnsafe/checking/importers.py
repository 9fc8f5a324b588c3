"""The files that import a given one, however indirectly. Each file is searched as text, and none is parsed."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..analysis import Run
from ..project.roots import ancestors
from ..project.sources import Source
from ..project.workspaces import outermost_root
from ..settings import Settings
from .documents import READ_ERRORS, Document
from .files import find_files

# This also finds imports in comments and strings. That costs a needless check, and never a finding.
_IMPORT = re.compile(r"import\b[ \t]*(\((?:[^)#]|#.*\n)*\)|(?:[^\n#;\\]|\\\n)*)")
_FROM = re.compile(r"\bfrom(?=[ .])[ \t]*([\w.]+)[\s\\]*\Z")
_LONGEST_FROM = 300
_IMPORTS_BY_NAME = ("import_module", "__import__", "pkgutil")
_STRING = re.compile(r"""["']([\w.:{}%]+)["']""")


class _Mention(NamedTuple):
    importer: Source
    module: str
    """Dotted, and perhaps relative. It may end in a name that is no module."""


def importers_of(paths: Collection[str], settings: Settings) -> list[str]:
    """Among the files that a check of the whole project would take. Raises SettingsError."""
    roots = set(map(outermost_root, {os.path.dirname(path) for path in paths}))
    others = [path for path in find_files(roots, settings) if path not in paths]
    index = _Index(Run(settings), others)
    found, pending = set(paths), list(paths)
    while pending:
        for importer in index.importers(pending.pop(), found):
            found.add(importer)
            pending.append(importer)
    return sorted(found.difference(paths))


class _Index:
    def __init__(self, run: Run, paths: Iterable[str]) -> None:
        self._run = run
        self._mentions: dict[str, list[_Mention]] = {}
        """By the last part of the module's name."""
        self._loaders: dict[str, list[str]] = {}
        """Files that import by a computed name, by each word that may be the module or its package."""
        for path in paths:
            with contextlib.suppress(*READ_ERRORS):
                self._add(Source(path, Document.load(path).text))

    def importers(self, path: str, known: Collection[str]) -> Iterator[str]:
        name = _module_path(path).name
        for mention in self._mentions.get(name, ()):
            if mention.importer.path not in known and self._may_mean(mention, path):
                yield mention.importer.path
        for word in (name, _module_path(path).parent.name):
            yield from (loader for loader in self._loaders.get(word, ()) if loader not in known)

    def _add(self, source: Source) -> None:
        folders = list(ancestors(os.path.dirname(source.path)))
        for module in set(_imported_modules(source.text)):
            package = folders[min(len(module), len(folders)) - 1]  # What `from . import` means.
            name = module.rpartition(".")[2] or os.path.basename(package)
            self._mentions.setdefault(name, []).append(_Mention(source, module))
        if any(word in source.text for word in _IMPORTS_BY_NAME):
            words = re.findall(r"\w+", " ".join(_STRING.findall(source.text)))
            for word in {os.path.basename(folders[0]), *words}:
                self._loaders.setdefault(word, []).append(source.path)

    def _may_mean(self, mention: _Mention, path: str) -> bool:
        importer, name = mention
        if modules := self._run.project_of(importer.path).find_all(name, importer):
            return any(module.file == path for module in modules)
        # A library's module may find it on the path of the script that uses the library.
        parts = tuple(name.split("."))
        return _module_path(path).parts[-len(parts) :] == parts


def _module_path(path: str) -> Path:
    file = Path(path)
    return file.parent if file.name == "__init__.py" else file.with_suffix("")


def _imported_modules(text: str) -> Iterator[str]:
    """Each module that an import statement may run: `from a.b import c` gives `a`, `a.b` and `a.b.c`."""
    for statement in _IMPORT.finditer(text):
        origin = _FROM.search(text, max(statement.start() - _LONGEST_FROM, 0), statement.start())
        package = origin[1] if origin else ""
        relative = package.lstrip(".")
        if dots := package.removesuffix(relative):
            yield from [] if relative else [dots]
        for member in re.findall(r"(?:^|[,(])[\s\\]*([\w.]+|\*)", re.sub(r"#.*", "", statement[1])):
            parts = list(filter(None, f"{relative}.{member.strip('*')}".split(".")))
            yield from (dots + ".".join(parts[:end]) for end in range(1, len(parts) + 1))
