"""A class whose instances hold something that pickle refuses."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..plans import Declined, Insert
from ..tree.module import ParsedFile
from ..tree.syntax import Function, find, last_name, positional_parameters, sole_target
from ..tree.workspace import Cause

_HOOKS = (
    *("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__", "__slots__"),
    *("__getattr__", "__getattribute__", "__setattr__"),
)
_PLAIN_BASE = re.compile(r"object|ABC|Generic|Protocol|Process|\w*Dataset|Sampler")


@dataclass(frozen=True)
class Holder:
    site: Cause
    node: ast.ClassDef

    @classmethod
    def around(cls, site: Cause, node: ast.AST) -> Holder | None:
        """The class in one of whose methods the node stands."""
        method = site.module.scopes.scope_of[node]
        if isinstance(method, ast.FunctionDef) and isinstance(owner := site.module.parent[method], ast.ClassDef):
            return cls(site, owner) if positional_parameters(method)[:1] == ["self"] else None
        return None

    @property
    def module(self) -> ParsedFile:
        return self.site.module

    @property
    def constructor(self) -> ast.FunctionDef | None:
        methods = (one for one in self.node.body if isinstance(one, ast.FunctionDef))
        return next((one for one in methods if one.name in ("__init__", "__post_init__")), None)

    def method_of(self, node: ast.AST) -> ast.stmt:
        return next(one for one in self.node.body if self.module.contains(one, node))

    def uses(self, attribute: str) -> list[ast.Attribute]:
        return [node for node in find(self.node, ast.Attribute) if own_attribute(node) == attribute]

    def assignments(self) -> Iterator[tuple[str, ast.Assign | ast.AnnAssign]]:
        for node in ast.walk(self.node):
            if isinstance(node, ast.Assign | ast.AnnAssign) and (attribute := own_attribute(sole_target(node))):
                yield attribute, node

    def relatives(self) -> list[ast.ClassDef]:
        """The project's classes that may be its bases or subclasses, going by their names."""
        bases, subclasses = [self.node], [self.node]
        for known in bases:
            for name in map(last_name, known.bases):
                bases += [one for one in self._classes(rf"class {name}\b") if one.name == name and one not in bases]
        for known in subclasses:
            candidates = self._classes(rf"class \w+\([^)]*\b{re.escape(known.name)}\b")
            subclasses += [
                one for one in candidates if known.name in map(last_name, one.bases) and one not in subclasses
            ]
        return [*bases[1:], *subclasses[1:]]

    def _classes(self, pattern: str) -> Iterator[ast.ClassDef]:
        return (node for module in self.site.workspace.search(pattern) for node in find(module.tree, ast.ClassDef))

    def require_plain_pickling(self) -> None:
        for node in (self.node, *self.relatives()):
            if hooks := members(node).intersection(_HOOKS):
                raise Declined(f"`{node.name}` has its own `{min(hooks)}`, which the rewrite would have to agree with")
            if re.search(r"\b(slots|frozen)=True", " ".join(map(ast.unparse, node.decorator_list))):
                raise Declined(f"the attributes of `{node.name}` cannot be set freely")
        if self.site.mentions(r"\bcopy\.copy\(|from copy import .*\bcopy\b"):
            raise Declined("the program makes shallow copies, which would no longer share the value")

    def has_foreign_state(self) -> bool:
        """Whether a base class that is not the project's may restore its own state, as a torch module does."""
        family = (self.node, *self.relatives())
        bases = {
            last_name(base.value if isinstance(base, ast.Subscript) else base) for one in family for base in one.bases
        }
        return not all(_PLAIN_BASE.fullmatch(name) for name in bases - {one.name for one in family})

    def adding(self, code: str) -> Insert:
        """Methods go after the constructor."""
        anchor = self.constructor or self.node.body[-1]
        return Insert(anchor, code, after=True)

    def dropping(self, attributes: list[str]) -> str:
        pops = "".join(f"    state.pop({self.module.quoted(name)}, None)\n" for name in attributes)
        return f"def __getstate__(self):\n    state = self.__dict__.copy()\n{pops}    return state\n"


def own_attribute(node: ast.AST | None) -> str:
    """`env` for `self.env`. Nothing for a private name, which is stored under another."""
    match node:
        case ast.Attribute(value=ast.Name(id="self"), attr=name) if not name.startswith("__"):
            return name
    return ""


def members(node: ast.ClassDef) -> set[str]:
    names = {one.name for one in node.body if isinstance(one, Function)}
    targets = (one.target if isinstance(one, ast.AnnAssign) else sole_target(one) for one in node.body)
    return names | set(map(last_name, targets))
