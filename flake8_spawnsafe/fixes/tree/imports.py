"""Naming something from the standard library, and importing it if need be."""

from __future__ import annotations

import ast
import sys
from itertools import takewhile

from ..plans import Declined, Edit, Insert, kept
from .module import ParsedFile
from .syntax import Import, after_docstring


class AddedImports:
    """The imports that one plan adds."""

    def __init__(self, module: ParsedFile) -> None:
        self._module = module
        self._missing: set[str] = set()

    def spell(self, dotted: str) -> str:
        """How code anywhere in the file can name, say, `functools.partial`."""
        module = self._module
        for alias in (alias for statement in leading_imports(module) for alias in statement.names):
            imported, name = module.imported_name(alias), module.variable(alias).name
            if f"{dotted}.".startswith(f"{imported}.") and self._always_means(name, imported):
                return name + dotted.removeprefix(imported)
        package = dotted.partition(".")[0]
        if not self._always_means(package, package):
            raise Declined(f"the rewrite needs the module `{package}`, and that name is taken")
        self._missing.add(package)
        return dotted

    def edits(self) -> list[Edit]:
        return [_among_standard(self._module, package, f"import {package}") for package in sorted(self._missing)]

    def _always_means(self, name: str, imported: str) -> bool:
        module = self._module
        namesakes = (variable for variable in module.scopes.variables.values() if variable.name == name)
        bindings = (binding for variable in namesakes for binding in variable.bindings)
        return all(isinstance(one, ast.alias) and module.imported_name(one) == imported for one in bindings)


def joining_the_others(module: ParsedFile, statement: Import) -> Insert:
    """Where an import goes that moves to the top of the file."""
    package, others = package_of(statement), leading_imports(module)
    if others and package not in sys.stdlib_module_names:
        kin = [one for one in others if package_of(one) == package]
        return Insert((kin or others)[-1], kept(statement), after=True)
    return _among_standard(module, package, kept(statement), isinstance(statement, ast.ImportFrom))


def _among_standard(module: ParsedFile, package: str, code: str, is_from: bool = False) -> Insert:
    """Where isort would put it."""
    imports = (one for one in leading_imports(module) if not _is_future(one))
    standard = list(takewhile(lambda one: package_of(one) in sys.stdlib_module_names, imports))
    for statement in standard:
        if (isinstance(statement, ast.ImportFrom), package_of(statement)) > (is_from, package):
            return Insert(statement, code)
    if standard:
        return Insert(standard[-1], code, after=True)
    return Insert(next(one for one in after_docstring(module.tree) if not _is_future(one)), f"{code}\n\n")


def leading_imports(module: ParsedFile) -> list[Import]:
    """Those that come before any other code."""
    statements = takewhile(lambda statement: isinstance(statement, Import), after_docstring(module.tree))
    return [one for one in statements if isinstance(one, Import) and not module.shares_a_line(one)]


def package_of(statement: Import) -> str:
    """Empty for a relative import."""
    if isinstance(statement, ast.ImportFrom):
        return "" if statement.level else (statement.module or "").partition(".")[0]
    return statement.names[0].name.partition(".")[0]


def is_star_import(statement: ast.AST | None) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
