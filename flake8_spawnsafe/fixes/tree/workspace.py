"""The project around a finding, with the rewrites made so far."""

from __future__ import annotations

import ast
import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from ...checking.documents import READ_ERRORS, Document
from ...checking.files import find_files
from ...findings import Finding
from ...project.imports import Project
from ...project.sources import Source, SourceCache
from ...settings import Settings
from ..plans import Declined
from .module import ParsedFile
from .syntax import Import, find

_LOADS_BY_NAME = re.compile(r"import_module|__import__|runpy|spec_from_file_location")


class Workspace:
    """All files under one root count, checked or not: any of them may depend on what is rewritten."""

    def __init__(self, root: str, unsaved: Mapping[str, str]) -> None:
        """`unsaved` may change between calls."""
        self.root = root
        self._unsaved = unsaved
        self._saved: dict[str, str] = {}
        self._modules: dict[str, ParsedFile] = {}
        self._project = Project(root, Settings(), SourceCache(), {})

    def text(self, path: str) -> str:
        """Empty for a file that cannot be read."""
        if path in self._unsaved:
            return self._unsaved[path]
        if path not in self._saved:
            try:
                self._saved[path] = Document.load(path).text
            except READ_ERRORS:
                self._saved[path] = ""
        return self._saved[path]

    def module(self, path: str) -> ParsedFile:
        """Raises Declined."""
        if path not in self._modules or self._modules[path].text != self.text(path):
            self._modules[path] = ParsedFile(path, self.text(path))
        return self._modules[path]

    def search(self, pattern: str) -> Iterator[ParsedFile]:
        """The files whose text matches."""
        compiled = re.compile(pattern, re.MULTILINE)
        for path in self._paths:
            if compiled.search(self.text(path)):
                with contextlib.suppress(Declined):
                    yield self.module(path)

    @cached_property
    def _paths(self) -> list[str]:
        return find_files([self.root], Settings(exclude=()))

    def is_own(self, name: str, importer: ParsedFile) -> bool:
        """Whether the dotted name, which may be relative, comes from the project and not from a library."""
        source = Source(importer.path, importer.text)
        return name.startswith(".") or bool(self._project.find_all(name.partition(".")[0], source))

    def importers(self, module: ParsedFile) -> Iterator[tuple[ParsedFile, Import | None]]:
        """Each import of the module by another; None in place of one that goes by a string."""
        folder, file = os.path.split(module.path)
        name = os.path.basename(folder) if file == "__init__.py" else os.path.splitext(file)[0]
        word = re.escape(name)
        for other in self.search(rf"^[^#\n]*\b{word}\b"):
            if other.path == module.path:
                continue
            if _LOADS_BY_NAME.search(other.text) and re.search(rf"[\"'./]{word}(\.py)?[\"']", other.text):
                yield other, None
            statements: list[Import] = [*find(other.tree, ast.Import), *find(other.tree, ast.ImportFrom)]
            for statement in statements:
                imported = (target for target in _targets(statement) if target.rpartition(".")[2] == name)
                if any(self._may_mean(target, other, module) for target in imported):
                    yield other, statement

    def is_entry_point(self, module: ParsedFile) -> bool:
        """Whether the project's packaging names a function in it, as in `tool = "package.module:main"`."""
        name = re.escape(os.path.splitext(os.path.basename(module.path))[0])
        files = (os.path.join(self.root, file) for file in ("pyproject.toml", "setup.cfg", "setup.py"))
        return any(re.search(rf"=\s*[\"']?([\w.]+\.)?{name}:\w", self.text(file)) for file in files)

    def _may_mean(self, name: str, importer: ParsedFile, module: ParsedFile) -> bool:
        found = self._project.find_all(name, Source(importer.path, importer.text))
        return any(one.file == module.path for one in found) or (not found and "sys.path" in importer.text)


def _targets(statement: Import) -> Iterator[str]:
    """The modules that it may import."""
    if isinstance(statement, ast.Import):
        yield from (alias.name for alias in statement.names)
    else:
        yield (package := "." * statement.level + (statement.module or ""))
        yield from (f"{package}{'.' if statement.module else ''}{alias.name}" for alias in statement.names)


@dataclass(frozen=True)
class Cause:
    """A finding, and the node that is its cause."""

    finding: Finding
    node: ast.expr | ast.stmt
    module: ParsedFile
    workspace: Workspace

    @cached_property
    def involved(self) -> list[ParsedFile]:
        """The files through which the value is known to travel."""
        places = (self.finding.cause, self.finding.location, *(step.location for step in self.finding.route))
        return [self.workspace.module(path) for path in dict.fromkeys(place.path for place in places)]

    def mentions(self, pattern: str) -> bool:
        return any(re.search(pattern, module.text) for module in self.involved)
