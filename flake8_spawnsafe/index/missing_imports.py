"""The imports of a file that lead neither into the project nor to a library that is known."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator

from ..findings import Gap, Location
from ..project.imports import Project
from ..project.sources import Source
from ..syntax import all_statements
from .questions import imported_by


def missing_imports(project: Project, source: Source) -> Iterator[Gap]:
    for statement in all_statements(source.tree) if source.tree else ():
        if isinstance(statement, ast.Import | ast.ImportFrom):
            place = Location(source.path, statement.lineno, 1, statement.lineno, 1)
            for module in dict.fromkeys(imported.module for imported in imported_by(statement)):
                if reason := _why_unknown(project, source, module):
                    yield Gap(place, "import", reason)


def _why_unknown(project: Project, source: Source, module: str) -> str:
    package = module.partition(".")[0]
    if found := project.find(module, source):
        is_unread = found.file and not project.source(found.file)
        return f"{module} cannot be read, or is past the limit on size" if is_unread else ""
    if package in sys.stdlib_module_names or project.catalog.describes(package):
        return ""
    return f"{module} was not found in the project" + (" or the catalogue" if package else "")
