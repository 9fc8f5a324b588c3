"""A module's top level as a row of statements, and the globals, of any file, that each depends on."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import TypeGuard

from ...catalog.rewrites import is_known
from ...syntax import FunctionNode
from ..tree.calls import call_of, callees, run_by
from ..tree.changes import changes, is_changed_here, may_add_a_default
from ..tree.effects import given_to, is_immutable, is_inert, library_names, sole_value, unknown_in
from ..tree.module import ParsedFile
from ..tree.scopes import Variable, bound_name
from ..tree.syntax import (
    Definition,
    Import,
    closure,
    defaults,
    evaluated,
    find,
    is_cached,
    last_name,
    sole_target,
    walk,
)
from ..tree.uses import reads_of
from ..tree.workspace import Workspace

_THE_CLASS = ("cls", "type", "__class__")


class TopStatement:
    """A top-level statement, or several that share a line."""

    def __init__(self, workspace: Workspace, index: int, statements: list[ast.stmt]) -> None:
        self.index = index
        self.statements = statements
        self.first = statements[0]
        self.own_nodes = [node for statement in statements for node in evaluated(statement)]
        self.nodes = run_by(workspace, statements)
        """Also those of the project's functions that it calls."""
        self.binds = set(globals_in(workspace, filter(_is_binding, self.nodes)))
        self.reads = set(globals_in(workspace, filter(is_read, self.nodes)))
        self.reads |= set(globals_in(workspace, (one.target for one in self.nodes if isinstance(one, ast.AugAssign))))
        self.is_inert = all(is_inert(workspace, statement) for statement in statements)
        self.library_names = list(library_names(workspace, self.nodes))
        self._workspace = workspace

    def uses(self, *kinds: str) -> list[tuple[ast.expr, str]]:
        return [(node, name) for node, name in self.library_names if is_known(name, *kinds)]

    def does_only(self, *kinds: str) -> bool:
        return not unknown_in(self._workspace, self.nodes, *kinds)

    @cached_property
    def only_imports(self) -> bool:
        """Imports, perhaps with a fallback."""
        statements = [node for node in self.own_nodes if isinstance(node, ast.stmt)]
        rest = (node for node in statements if not isinstance(node, Import | ast.If | ast.Try | ast.Pass | Definition))
        has_import = any(isinstance(node, Import) for node in statements) and not isinstance(self.first, Definition)
        return has_import and all(isinstance(one, ast.Assign) and isinstance(one.value, ast.Constant) for one in rest)


class Script:
    def __init__(self, workspace: Workspace, module: ParsedFile) -> None:
        self.workspace = workspace
        self.module = module
        rows: list[list[ast.stmt]] = []
        for statement in module.tree.body:
            if rows and rows[-1][-1].end_lineno == statement.lineno:
                rows[-1].append(statement)
            else:
                rows.append([statement])
        self.steps = [TopStatement(workspace, index, row) for index, row in enumerate(rows)]
        self.nodes = dict.fromkeys(node for step in self.steps for node in step.nodes)
        self._attributes: dict[str, list[ast.expr]] = {}
        self._reads: dict[Variable, list[ast.expr]] = {}
        for node in filter(is_read, self.nodes):
            if isinstance(node, ast.Attribute):
                self._attributes.setdefault(node.attr, []).append(node)
            for variable in globals_in(workspace, [node]):
                self._reads.setdefault(variable, []).append(node)
        self._changers: dict[Variable, list[TopStatement]] = {}

    def changers(self, variable: Variable) -> list[TopStatement]:
        """The statements that may change the variable's value in place."""
        if variable not in self._changers:
            found = set(self._changes(variable))
            self._changers[variable] = [step for step in self.steps if found and not found.isdisjoint(step.nodes)]
        return self._changers[variable]

    def _changes(self, variable: Variable) -> Iterator[ast.AST]:
        """To call a function or class leaves it as it is. In other files, only sure changes count."""
        workspace = self.workspace
        if all(isinstance(one, ast.alias) for one in variable.bindings) or is_immutable(workspace, variable):
            return
        reads = self._reads.get(variable, [])
        yield from (read for read in reads if is_changed_here(workspace, read))
        yield from _updates_in_place(workspace, variable)
        if not all(isinstance(one, Definition) for one in variable.bindings):
            here = (one for one in reads if workspace.module_of(one) is self.module)
            elsewhere = (one for one in reads if workspace.module_of(one) is not self.module)
            yield from changes(workspace, here, self.nodes)
            yield from changes(workspace, elsewhere, self.nodes, only_sure=True)
            yield from (one for one in reads if _is_changed_by_reading(workspace, one))
        for owner in (one for one in variable.bindings if isinstance(one, ast.ClassDef)):
            yield from self._changes_through_instances(owner)
        for function in (one for one in variable.bindings if isinstance(one, FunctionNode)):
            yield from self._changes_to_its_memory(function)
            results = (call_of(workspace, read) for read in reads if is_cached(function))
            yield from changes(workspace, filter(None, results), self.nodes, only_sure=True)

    def _changes_to_its_memory(self, function: FunctionNode) -> Iterator[ast.AST]:
        """A function keeps its default values, and a cache keeps results that might come out otherwise."""
        workspace = self.workspace
        variables = workspace.module_of(function).scopes.variables
        for name in (name for name, value in defaults(function).items() if isinstance(value, ast.List | ast.Dict)):
            yield from (read for read in variables[function, name].reads if is_changed_here(workspace, read))
        if is_cached(function) and workspace.module_of(function) is self.module:
            yield from (
                function.body[:1] if unknown_in(workspace, run_by(workspace, function.body), "pure", "reading") else ()
            )

    def _changes_through_instances(self, owner: ast.ClassDef) -> Iterator[ast.expr]:
        workspace = self.workspace
        stores = [node for node in find(owner, ast.Attribute) if not isinstance(node.ctx, ast.Load)]
        yield from (one for one in stores if last_name(getattr(one.value, "func", one.value)) in _THE_CLASS)
        for target in filter(None, map(sole_target, owner.body)):
            if isinstance(target, ast.Name) and target.id not in map(last_name, stores):
                yield from (one for one in self._attributes.get(target.id, ()) if is_changed_here(workspace, one))

    def has_its_own(self, step: TopStatement, variable: Variable) -> bool:
        """Whether it reads the variable only inside a `for` or `with` of its own that has given it a new value."""

        def is_set_around(read: ast.AST) -> bool:
            way_up = pairwise((read, *self.workspace.module_of(read).ancestors(read)))
            return any(
                variable.is_set_by_header(outer) and inner in getattr(outer, "body", ()) for inner, outer in way_up
            )

        reads = [read for read in self._reads.get(variable, ()) if read in step.nodes]
        return bool(reads) and all(map(is_set_around, reads))

    def setters(self, variable: Variable) -> list[TopStatement]:
        return [step for step in self.steps if variable in step.binds or step in self.changers(variable)]


def globals_in(workspace: Workspace, nodes: Iterable[ast.AST]) -> Iterator[Variable]:
    """An imported name counts twice: as the importer's variable, and as that of the file that it comes from."""
    for node in nodes:
        own = workspace.module_of(node).scopes.variable_of.get(node)
        origin = None if isinstance(node, ast.alias) else workspace.resolve(node)
        yield from (one for one in (own, origin) if isinstance(one, Variable) and one.is_global and one.bindings)


def is_read(node: ast.AST) -> TypeGuard[ast.Name | ast.Attribute]:
    return isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)


def _updates_in_place(workspace: Workspace, variable: Variable) -> list[ast.AST]:
    """`+=` changes a list or an array, but not a counter that began as a literal."""
    updates = [one for one in variable.bindings if isinstance(workspace.parent(one), ast.AugAssign)]
    values = (getattr(workspace.parent(one), "value", None) for one in variable.bindings if one not in updates)
    return [] if all(isinstance(value, ast.Constant) for value in values) else list(updates)


def _is_changed_by_reading(workspace: Workspace, read: ast.expr) -> bool:
    """An iterator is used up, a random generator moves on, and a `defaultdict` may number its keys as they come."""
    if may_add_a_default(workspace, read):
        return _shows_its_keys(workspace, read)

    def sources(node: ast.expr) -> Iterable[ast.expr]:
        return given_to(workspace, node) if isinstance(node, ast.Call) else filter(None, [sole_value(workspace, node)])

    return any(_moves_on(workspace, one) for one in closure([read], sources))


def _shows_its_keys(workspace: Workspace, read: ast.expr) -> bool:
    """Through a factory of the project's, or to a function that does more than subscript the `defaultdict`."""
    in_functions = (one for one in reads_of(workspace, read) if not _is_top_level(workspace, one))
    is_looked_at = any(not isinstance(workspace.parent(one), ast.Subscript) for one in in_functions)
    return is_looked_at or not all(map(workspace.library_name, getattr(sole_value(workspace, read), "args", ())))


def _is_top_level(workspace: Workspace, node: ast.AST) -> bool:
    return not any(isinstance(one, FunctionNode | ast.Lambda) for one in workspace.module_of(node).ancestors(node))


def _moves_on(workspace: Workspace, value: ast.expr) -> bool:
    if not isinstance(value, ast.Call):
        return isinstance(value, ast.GeneratorExp)
    yields = any(isinstance(one, ast.Yield | ast.YieldFrom) for code in callees(workspace, value) for one in walk(code))
    return yields or is_known(workspace.library_name(value.func), "iterator", "generator")


def _is_binding(node: ast.AST) -> bool:
    return bool(bound_name(node)) or (isinstance(node, ast.Attribute) and not is_read(node))
