"""One file's tree, with the ways around it that `ast` lacks."""

from __future__ import annotations

import ast
import builtins
import os
import sys
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, count

from ...findings import Location
from ...project import trees
from ...syntax import is_main_guard
from ..plans import Declined
from .scopes import Scopes, Variable
from .syntax import Definition, Import, end, find, last_name, start


class ParsedFile:
    def __init__(self, path: str, text: str) -> None:
        """`text` has `\\n` for line ends. Raises Declined."""
        self.path = path
        self.text = text
        self.lines = text.split("\n")
        try:
            self.tree = trees.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise Declined("the file cannot be parsed") from None
        self.parent: dict[ast.AST, ast.AST] = {}
        self.named: dict[str, list[ast.AST]] = {}
        """The attributes, variables, definitions and imports, by their names."""
        self.nodes: list[ast.AST] = [self.tree]
        for node in self.nodes:
            children = [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr_context)]
            self.parent.update(dict.fromkeys(children, node))
            self.nodes += children
            if name := node.name if isinstance(node, Definition | ast.alias) else last_name(node):
                self.named.setdefault(name, []).append(node)

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.tree)

    def variable(self, node: ast.AST) -> Variable:
        return self.scopes.variable_of[node]

    def global_variable(self, name: str) -> Variable | None:
        return self.scopes.variables.get((self.tree, name))

    def node_at(self, place: Location) -> ast.expr | ast.stmt | None:
        """The innermost node with exactly this span."""
        span = self._position(place.line, place.column), self._position(place.end_line, place.end_column)
        nodes = (node for node in self.nodes if isinstance(node, ast.expr | ast.stmt))
        return next(reversed([node for node in nodes if (start(node), end(node)) == span]), None)

    def _position(self, line: int, column: int) -> tuple[int, int]:
        return line, len("".join(self.lines[line - 1 : line])[: column - 1].encode())

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node is not self.tree:
            yield (node := self.parent[node])

    def contains(self, outer: ast.AST, node: ast.AST) -> bool:
        return outer is node or outer in self.ancestors(node)

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(above for above in (node, *self.ancestors(node)) if isinstance(above, ast.stmt))

    def top_statement(self, node: ast.AST) -> ast.stmt:
        return [above for above in (node, *self.ancestors(node)) if isinstance(above, ast.stmt)][-1]

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statement and its neighbours."""
        fields = ast.iter_fields(self.parent[statement])
        return next(value for _, value in fields if isinstance(value, list) and statement in value)

    def is_guarded(self, node: ast.AST) -> bool:
        return is_main_guard(self.top_statement(node))

    def shares_a_line(self, statement: ast.stmt) -> bool:
        others = (other for other in self.block(statement) if other is not statement)
        return any(other.lineno == statement.end_lineno or other.end_lineno == statement.lineno for other in others)

    def qualified(self, node: ast.AST) -> str:
        """The dotted name of an imported or built-in thing, such as `os.path.join`; empty for anything else."""
        if isinstance(node, ast.Attribute):
            return f"{owner}.{node.attr}" if (owner := self.qualified(node.value)) else ""
        if not isinstance(node, ast.Name):
            return ""
        bindings = self.variable(node).bindings
        if not bindings:
            return f"builtins.{node.id}" if hasattr(builtins, node.id) and not node.id.startswith("__") else ""
        names = {self.imported_name(binding) if isinstance(binding, ast.alias) else "" for binding in bindings}
        return names.pop() if len(names) == 1 else ""

    def imported_name(self, alias: ast.alias) -> str:
        """What the name that the alias binds stands for."""
        statement = self.parent[alias]
        if isinstance(statement, ast.ImportFrom):
            return "." * statement.level + ".".join(filter(None, (statement.module, alias.name)))
        return alias.name if alias.asname else alias.name.partition(".")[0]

    @cached_property
    def star_prefixes(self) -> list[str]:
        """`package.` for each `from package import *`."""
        return [self.imported_name(star)[:-1] for star in self.named.get("*", ()) if isinstance(star, ast.alias)]

    def is_lazy(self, binding: ast.AST) -> bool:
        """Whether the first read of the name may run an import, with all that this can do."""
        package = self.imported_name(binding).partition(".")[0] if isinstance(binding, ast.alias) else None
        if package is None or package in sys.stdlib_module_names:
            return False
        is_listed = "__lazy_modules__" in self.named and self.scopes.scope_of[binding] is self.tree
        return is_listed or getattr(self.parent[binding], "is_lazy", False)

    def import_of(self, alias: ast.alias) -> str:
        """A statement that imports this alone."""
        statement = self.parent[alias]
        assert isinstance(statement, Import)
        if self.is_lazy(alias):
            raise Declined(f"it needs `{alias.asname or alias.name}`, whose import is lazy and cannot be repeated so")
        source = (
            f"from {'.' * statement.level}{statement.module or ''} " if isinstance(statement, ast.ImportFrom) else ""
        )
        return f"{source}import {ast.unparse(alias)}"

    def unused_name(self, *wanted: str) -> str:
        """The first of these that no variable has, or else the first with a number."""
        return first_free(wanted, {name for _, name in self.scopes.variables} | self.submodules)

    @cached_property
    def submodules(self) -> set[str]:
        """Importing one binds its name in the package's `__init__.py`."""
        folder, file = os.path.split(self.path)
        is_package = file == "__init__.py" and os.path.isdir(folder)
        return {name.partition(".")[0] for name in os.listdir(folder)} if is_package else set()

    def quoted(self, word: str) -> str:
        """A string literal in the quotes that the file prefers."""
        return f"{self._quote}{word}{self._quote}"

    @cached_property
    def _quote(self) -> str:
        strings = (node for node in find(self.tree, ast.Constant) if isinstance(node.value, str))
        openings = [self.lines[node.lineno - 1].encode()[node.col_offset :][:3] for node in strings]
        marks = [opening[:1] for opening in openings if opening not in (b'"""', b"'''")]
        return "'" if marks.count(b"'") > marks.count(b'"') else '"'


def first_free(wanted: tuple[str, ...], taken: set[str]) -> str:
    return next(name for name in chain(wanted, (f"{wanted[0]}_{number}" for number in count(2))) if name not in taken)
