"""Which variable each name means."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from ...syntax import FunctionNode
from .syntax import Comprehension, end, find, start


@dataclass(eq=False)
class Variable:
    name: str
    scope: ast.AST
    """The module, for a builtin too."""
    bindings: list[ast.AST] = field(default_factory=list)
    """The names, parameters, definitions and import aliases that set or delete it."""
    reads: list[ast.Name] = field(default_factory=list)

    @property
    def is_global(self) -> bool:
        return isinstance(self.scope, ast.Module)

    def is_set_by_header(self, statement: ast.AST) -> bool:
        """Of a `for` or a `with`."""
        if isinstance(statement, ast.With | ast.AsyncWith):
            targets = [item.optional_vars for item in statement.items if item.optional_vars]
        else:
            targets = [statement.target] if isinstance(statement, ast.For | ast.AsyncFor) else []
        return any(name in self.bindings for target in targets for name in find(target, ast.Name))


class Scopes:
    def __init__(self, tree: ast.Module) -> None:
        self.scope_of: dict[ast.AST, ast.AST] = {}
        """Where each node is evaluated: a default value, for one, in the scope around its function."""
        self.variable_of: dict[ast.AST, Variable] = {}
        self.variables: dict[tuple[ast.AST, str], Variable] = {}
        self._tree = tree
        self._declared: dict[tuple[ast.AST, str], ast.stmt] = {}
        self._first_bound: dict[tuple[ast.AST, str], tuple[int, int]] = {}

        self._assign_scopes()
        for node, scope in self.scope_of.items():
            if name := bound_name(node) or (node.id if isinstance(node, ast.Name) else None):
                key = self._owner(name, scope, node), name
                variable = self.variable_of[node] = self.variables.setdefault(key, Variable(name, key[0]))
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                    variable.reads.append(node)
                else:
                    variable.bindings.append(node)

    def _assign_scopes(self) -> None:
        pending: list[tuple[ast.AST, ast.AST, ast.AST]] = [(node, self._tree, node) for node in self._tree.body[::-1]]
        moved: dict[ast.AST, ast.AST] = {}
        while pending:
            node, scope, statement = pending.pop()
            scope = self.scope_of[node] = moved.get(node, scope)
            statement = node if isinstance(node, ast.stmt) else statement
            if isinstance(node, ast.Global | ast.Nonlocal):
                self._declared.update({(scope, name): node for name in node.names})
            elif name := bound_name(node):
                takes_effect = end(statement) if isinstance(statement, ast.Assign | ast.AnnAssign) else start(node)
                self._first_bound.setdefault((scope, name), takes_effect)
            moved.update(self._scope_changes(node, scope))
            pending += [(child, scope, statement) for child in reversed(list(ast.iter_child_nodes(node)))]

    def _scope_changes(self, node: ast.AST, scope: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """The nodes below this one that are not evaluated in the scope of their parent."""
        if isinstance(node, Comprehension):
            yield from ((child, node) for child in ast.iter_child_nodes(node))
            yield node.generators[0].iter, scope
        elif isinstance(node, FunctionNode | ast.Lambda | ast.ClassDef):
            body = node.body if isinstance(node.body, list) else [node.body]
            yield from ((child, node) for child in (*body, *getattr(node, "type_params", ())))
            for parameter in () if isinstance(node, ast.ClassDef) else ast.iter_child_nodes(node.args):
                if isinstance(parameter, ast.arg):
                    yield parameter, node
                    if parameter.annotation:
                        yield parameter.annotation, scope
        elif isinstance(node, ast.NamedExpr):
            while isinstance(scope, Comprehension):
                scope = self.scope_of[scope]
            yield node.target, scope

    def _owner(self, name: str, innermost: ast.AST, node: ast.AST) -> ast.AST:
        scope = innermost
        while scope is not self._tree:
            declaration = self._declared.get((scope, name))
            if isinstance(declaration, ast.Global):
                break
            if not declaration and (scope, name) in self._first_bound:
                if not isinstance(scope, ast.ClassDef):
                    return scope
                if scope is innermost:  # As in `size = size`, a class reads the global until it has its own.
                    return scope if bound_name(node) or self._first_bound[scope, name] < start(node) else self._tree
            scope = self.scope_of[scope]
        return self._tree


def bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    # Definitions, exception handlers, patterns and type parameters.
    name = node.rest if isinstance(node, ast.MatchMapping) else getattr(node, "name", None)
    return name if isinstance(name, str) else None
