"""A module's top level as a row of steps, and the globals that each depends on."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from ..tree.effects import changed_names, changes_a_parameter, is_inert
from ..tree.module import ParsedFile
from ..tree.scopes import Variable
from ..tree.syntax import Definition, Function, evaluated, find, last_name, root_name, start

_Item = TypeVar("_Item")

# What these do is seen from outside, and leaves their object as it was.
_OUTPUT_METHODS = {
    *("close", "critical", "debug", "error", "exception", "flush", "info", "join", "log", "mkdir", "print", "save"),
    *("show", "start", "warn", "warning", "write", "write_bytes", "write_text", "writerow", "writerows"),
}


@dataclass(eq=False)
class TopStatement:
    """A top-level statement, or several that share a line."""

    index: int
    statements: list[ast.stmt]
    binds: set[str]
    changes: set[str]
    """What it surely changes in place."""
    may_change: set[str]
    """Also what it calls a method of for the effect, and what the functions that it calls bind or change."""
    reads: set[str]
    """Also what the functions that it names read."""
    is_inert: bool

    @property
    def first(self) -> ast.stmt:
        return self.statements[0]

    def nodes(self) -> Iterator[ast.AST]:
        return (node for statement in self.statements for node in evaluated(statement))


class Script:
    def __init__(self, module: ParsedFile) -> None:
        self.module = module

    @cached_property
    def steps(self) -> list[TopStatement]:
        rows: list[list[ast.stmt]] = []
        for statement in self.module.tree.body:
            if rows and rows[-1][-1].end_lineno == statement.lineno:
                rows[-1].append(statement)
            else:
                rows.append([statement])
        return [self._step(index, row) for index, row in enumerate(rows)]

    def step_of(self, node: ast.AST) -> TopStatement:
        top = self.module.top_statement(node)
        return next(step for step in self.steps if top in step.statements)

    def definitions(self, name: str) -> list[Definition]:
        variable = self.module.global_variable(name)
        return [binding for binding in (variable.bindings if variable else ()) if isinstance(binding, Definition)]

    def globals_in(self, nodes: Iterable[ast.AST]) -> set[str]:
        variables = (self.module.variable(node) for node in nodes if isinstance(node, ast.Name) and self._is_read(node))
        return {variable.name for variable in variables if variable.is_global}

    def reach(self, names: set[str]) -> set[str]:
        """These globals, and all that the functions and classes among them read."""
        return _closure(
            names, lambda name: (read for one in self.definitions(name) for read in self.globals_in(ast.walk(one)))
        )

    def is_set_before_use_of(self, variable: Variable, definition: Definition) -> bool:
        """Whether the global is set just once, by a statement of the main guard, before the definition can run."""
        module = self.module
        binding, *others = variable.bindings
        statement, guard = module.statement(binding), module.top_statement(binding)
        if others or module.parent[statement] is not guard or not isinstance(statement, ast.Assign):
            return False
        earlier = (
            node for top in module.tree.body for node in evaluated(top) if start(node)[0] <= (statement.end_lineno or 0)
        )
        return not definition.decorator_list and definition.name not in self.reach(self.globals_in(earlier))

    def _is_read(self, name: ast.Name) -> bool:
        return not isinstance(name.ctx, ast.Store) or isinstance(self.module.parent[name], ast.AugAssign)

    def _step(self, index: int, statements: list[ast.stmt]) -> TopStatement:
        module = self.module
        nodes = [node for statement in statements for node in evaluated(statement)]
        inert = all(is_inert(module, statement) for statement in statements)
        lambdas = (part for node in nodes if isinstance(node, ast.Lambda) for part in ast.walk(node))
        reads = self.globals_in(nodes) if inert else self.reach(self.globals_in([*nodes, *lambdas]))
        binds, changes = self._bound(nodes), self._changed(statements)
        may_change = binds | changes | self._handed_to_changers(nodes)
        for function in self._called(nodes):
            may_change |= self._bound(ast.walk(function)) - {function.name} | self._changed(function.body)
        return TopStatement(index, statements, binds, changes, may_change, reads, inert)

    def _bound(self, nodes: Iterable[ast.AST]) -> set[str]:
        variables = ((node, self.module.scopes.variable_of.get(node)) for node in nodes)
        return {one.name for node, one in variables if one and one.is_global and node in one.bindings}

    def _changed(self, statements: Iterable[ast.stmt]) -> set[str]:
        return self.globals_in(name for statement in statements for name in changed_names(self.module, statement))

    def _handed_to_changers(self, nodes: list[ast.AST]) -> set[str]:
        objects: list[ast.AST] = []
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            is_for_effect = (
                isinstance(self.module.parent[call], ast.Expr) and last_name(call.func) not in _OUTPUT_METHODS
            )
            if is_for_effect and isinstance(call.func, ast.Attribute) and not self.module.qualified(call.func):
                objects.append(call.func)
            if any(changes_a_parameter(self.module, function) for function in self._callees(call)):
                objects += [*call.args, *(keyword.value for keyword in call.keywords)]
        return self.globals_in(filter(None, map(root_name, objects)))

    def _called(self, nodes: list[ast.AST]) -> set[Function]:
        def callees(calls: Iterable[ast.AST]) -> Iterator[Function]:
            return (function for call in calls if isinstance(call, ast.Call) for function in self._callees(call))

        return _closure(set(callees(nodes)), lambda function: callees(find(function, ast.Call)))

    def _callees(self, call: ast.Call) -> list[Function]:
        names = self.globals_in([call.func])
        return [one for name in names for one in self.definitions(name) if isinstance(one, Function)]


def _closure(found: set[_Item], neighbours: Callable[[_Item], Iterable[_Item]]) -> set[_Item]:
    found, pending = set(found), list(found)
    while pending:
        new = set(neighbours(pending.pop())) - found
        found |= new
        pending += new
    return found
