"""A class whose instances hold something that pickle refuses."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ...syntax import FunctionNode
from ..plans import Declined, Edit, Safety
from ..tree.effects import unknown_base
from ..tree.imports import AddedImports
from ..tree.module import first_free
from ..tree.syntax import find, last_name, positional_parameters, sole_target, start
from ..tree.uses import same_attributes
from ..tree.workspace import Cause

_HOOKS = {
    *("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__", "__slots__", "__copy__"),
    *("__getattr__", "__getattribute__", "__setattr__"),
}


class Store(NamedTuple):
    """`self.name = value`."""

    target: ast.Attribute
    value: ast.expr
    statement: ast.stmt


class Remade(NamedTuple):
    """Attributes that are left out of a pickle, and the code that makes them again."""

    attributes: list[str]
    lines: list[str]
    edits: list[Edit]
    drop_if: str = ""
    """A test of `state`, where they are not always there."""
    make_if: str = ""
    safety: Safety = Safety.SAFE


class Holder:
    def __init__(self, cause: Cause, node: ast.ClassDef) -> None:
        self.cause = cause
        self.node = node
        self.module = cause.module
        self.workspace = cause.workspace
        self.imports = AddedImports(cause.module)

    @classmethod
    def around(cls, cause: Cause, node: ast.AST) -> Holder | None:
        """The class in one of whose methods the node stands."""
        method = cause.module.scopes.scope_of[node]
        if isinstance(method, ast.FunctionDef) and isinstance(owner := cause.module.parent[method], ast.ClassDef):
            return cls(cause, owner) if positional_parameters(method)[:1] == ["self"] else None
        return None

    @cached_property
    def constructor(self) -> ast.FunctionDef | None:
        methods = (one for one in self.node.body if isinstance(one, ast.FunctionDef))
        return next((one for one in methods if one.name in ("__init__", "__post_init__")), None)

    @cached_property
    def stores(self) -> list[Store]:
        found = []
        for statement in sorted(find(self.node, ast.stmt), key=start):
            target, value = sole_target(statement), getattr(statement, "value", None)
            is_in_a_method = self.module.scopes.scope_of[statement] in self.node.body
            if isinstance(target, ast.Attribute) and own_attribute(target) and value and is_in_a_method:
                found.append(Store(target, value, statement))
        return found

    def other_stores(self, store: Store) -> Iterator[ast.Attribute]:
        """Wherever else in the project the attribute may be set or deleted."""
        namesakes = same_attributes(self.workspace, store.target)
        return (one for one in namesakes if not isinstance(one.ctx, ast.Load) and one is not store.target)

    def is_always_run(self, statement: ast.stmt) -> bool:
        """Whether each instance has been through this statement of the constructor."""
        blocks = (one for one in self.module.ancestors(statement) if not isinstance(one, ast.With))
        if not self.constructor or next(blocks) is not self.constructor or any(find(self.constructor, ast.Return)):
            return False
        return len(self.workspace.family(self.node)) == len(self.workspace.ancestry(self.node))

    def unused_attribute(self, wanted: str) -> str:
        family = self.workspace.family(self.node)
        return first_free((wanted,), {node.attr for one in family for node in find(one, ast.Attribute)})

    def require_plain_pickling(self) -> None:
        advice = "drop the value in `__getstate__` and make it again in `__setstate__` yourself"
        for node in self.workspace.family(self.node):
            if hooks := members(node) & _HOOKS:
                raise Declined(f"`{node.name}` has its own `{min(hooks)}`; {advice}")
            options = (one for decorator in node.decorator_list for one in find(decorator, ast.keyword))
            if any(option.arg in ("slots", "frozen") for option in options):
                raise Declined(f"the attributes of `{node.name}` cannot be set freely; {advice}")
            for listing in (one for one in find(node, ast.expr) if last_name(one) in ("vars", "__dict__")):
                if "self" in map(last_name, ast.walk(self.workspace.parent(listing))):
                    raise Declined(f"`{node.name}` lists its attributes, to which the rewrite may add; {advice}")
            if base := unknown_base(self.workspace, node):
                raise Declined(f"the base {self.workspace.cite(base)} may have its own way with pickle; {advice}")


def own_attribute(node: ast.AST | None) -> str:
    """`env` for `self.env`. Nothing for a private name, which is stored under another."""
    match node:
        case ast.Attribute(value=ast.Name(id="self"), attr=name) if not name.startswith("__"):
            return name
    return ""


def members(node: ast.ClassDef) -> set[str]:
    return {one.name if isinstance(one, FunctionNode) else last_name(sole_target(one)) for one in node.body}
