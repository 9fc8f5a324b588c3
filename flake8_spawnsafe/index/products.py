"""What a call may return or store, as far as the syntax of the function and of its callees tells.

Most helpers compute paths, numbers and arrays. Running them could show nothing about what a worker is sent.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, cast

from .. import limits
from ..project.imports import Project
from ..project.outline import Statement
from ..project.sources import Source
from ..syntax import FunctionNode, dotted, last_name, statements_in, targets_of
from .origins import Origins, Product
from .outliving import ANY_ATTRIBUTE, EMPTIED, Body
from .questions import is_generator, per_node, uses_of_self
from .references import References

RESULT = ""
"""In the place of an attribute's name: the question is about what the call returns."""
_HANDED_ON = "()"
"""The same: it is about what the call gives to the methods of its own object and its bases."""
_HOOKS = frozenset({"__getattr__", "__new__", "__reduce__", "__reduce_ex__", "__getstate__", "__setitem__"})

Code = tuple[Source, ast.AST]
Methods = Callable[[str], Iterable[Code]]
"""Finds those of a call's arguments by their name."""


class Answer(NamedTuple):
    is_possible: bool
    """False if the call cannot set that attribute at all."""
    product: Product
    has_parameters: bool
    """It may also be what the call was given."""
    has_a_logger: bool = False


class Products:
    def __init__(self, project: Project, references: References) -> None:
        self._project = project
        self._references = references
        self._near: dict[Statement, dict[str, list[tuple[Source, int]]]] = {}

    def ask(self, code: Code, attribute: str, methods: Methods) -> Answer:
        """What the call may put into that attribute of an argument."""
        is_possible, product, has_parameters, has_a_logger = False, Product.DATA, False, False
        questions, seen = [(code, attribute)], {(code, attribute)}
        callers: list[Code] = []
        """Those that have others store on their behalf."""
        for (source, node), asked in questions:
            further: list[tuple[Code, str]] = []
            for origins in self._origins(source, node, asked):
                is_possible, product = True, max(product, origins.product)
                has_parameters |= origins.has_parameters and (asked != RESULT or node is code[1])
                has_a_logger |= origins.has_a_logger
                if origins.has_parameters and asked not in (RESULT, _HANDED_ON):
                    further += ((caller, _HANDED_ON) for caller in callers)
                further += ((other, RESULT) for other in self._callees(origins, methods))
                if origins.fillers:
                    further += ((other, ANY_ATTRIBUTE) for other in self._callees(origins.fillers, methods))
            if product is Product.HAZARDS or len(questions) > limits.STUDIED_CALLEES:
                return Answer(True, Product.HAZARDS, has_parameters)
            if asked not in (RESULT, _HANDED_ON) and isinstance(node, FunctionNode):
                callers.append((source, node))
                further += ((other, asked) for other in self._callees(self._delegates(source, node), methods))
                further += ((other, asked) for other in _openers_used_by(source, node, methods))
            questions += (question for question in dict.fromkeys(further) if question not in seen)
            seen.update(further)
        return Answer(is_possible, product, has_parameters, has_a_logger)

    def attributes_set_by(self, code: Code, methods: Methods) -> tuple[set[str], set[str]]:
        """Those that the call may set on its arguments, and those whose containers it may fill."""
        names: set[str] = set()
        filled: set[str] = set()
        codes, seen = [code], {code}
        for source, node in codes:
            if isinstance(node, FunctionNode):
                names.update(_body_of(source, node).set_on_arguments())
                filled.update(_body_of(source, node).filled_on_arguments())
                callees = dict.fromkeys(self._callees(self._delegates(source, node), methods))
                codes += (callee for callee in callees if callee not in seen)
                seen.update(callees)
            if ANY_ATTRIBUTE in names or len(codes) > limits.STUDIED_CALLEES:
                return {ANY_ATTRIBUTE}, filled
        return names, filled

    def may_give_a_hazard(self, code: Code) -> bool:
        """Whatever it is given."""
        key = code[1], None, None
        if key not in self._notes(code[0]):
            self._notes(code[0])[key] = self.ask(code, RESULT, lambda _: ()).product is Product.HAZARDS
        return bool(self._notes(code[0])[key])

    def methods_near(self, cls: tuple[Source, ast.stmt | ast.expr], name: str) -> Iterator[Code]:
        """Those of that name, of the classes that this one mentions."""
        source, node = cls
        statement = source.outline.statement_at(node.lineno)
        if statement not in self._near:
            near = self._near[statement] = {}
            definitions = self._references.resolve(source, statement.mentions, own=True)[1]
            for home, other in sorted(definitions, key=lambda found: (found[0].path, found[1].line)):
                for method in other.members[1]:
                    near.setdefault(method, []).append((home, other.line))
        for home, line in self._near[statement].get(name, ()):
            for code in self._statements(home, line):
                yield from _members(*code).get(name, ())

    def _callees(self, origins: Origins, methods: Methods) -> Iterator[Code]:
        for name in origins.methods:
            yield from methods(name)
        yield from origins.local_functions
        for source, first in origins.definitions:
            yield from self._statements(source, first)

    def _notes(self, source: Source) -> dict[object, object]:
        """Kept with the tree, but only for the last project that asked: the answers depend on its imports."""
        owner, notes = cast("tuple[object, dict[object, object]]", source.notes.get(Products, (None, {})))
        if owner is not self:
            notes = {}
            source.notes[Products] = self, notes
        return notes

    def _statements(self, source: Source, first: int) -> list[Code]:
        """The tree's, for the outline's statement at that line."""
        notes = self._notes(source)
        if first not in notes:
            self._project.cache.note_parsed(source)
            last = first + source.outline.statement_at(first).code.count("\n")
            block = (node for node in source.tree.body if first <= node.lineno <= last) if source.tree else ()
            notes[first] = [(source, node) for node in (statements_in(block) if source.tree else [_UNKNOWN_CODE])]
        return cast(list[Code], notes[first])

    def _origins(self, source: Source, node: ast.AST, asked: str) -> list[Origins]:
        key = node, asked
        if key not in self._notes(source):
            self._notes(source)[key] = list(self._read(source, node, asked))
        return cast(list[Origins], self._notes(source)[key])

    def _read(self, source: Source, node: ast.AST, asked: str) -> Iterator[Origins]:
        body = _body_of(source, node) if isinstance(node, FunctionNode) else None
        origins = Origins(self._project, self._references, source, body)
        if body and asked == _HANDED_ON:
            origins.ignores_self = True
            for argument in body.handed_on():
                origins.add(argument)
        elif body and asked != RESULT:
            stored = [value for name, value in body.stored() if asked == name or ANY_ATTRIBUTE in (asked, name)]
            if not stored:
                return
            origins.ignores_self = True  # What an object stores of its own, it has held already.
            for value in stored:
                origins.add(*value)
        elif isinstance(node, ast.ClassDef):
            yield from self._read_class(source, node, asked)
        elif asked != RESULT:
            return
        elif body and isinstance(node, FunctionNode):
            origins.product = Product.HAZARDS if is_generator(source, node) else Product.DATA
            for value in body.returned:
                origins.add(*value)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.Expr):
            origins.add(node.value)
            origins.product = Product.HAZARDS if _is_filled_later(node.value) else origins.product
        elif isinstance(node, ast.expr):
            origins.product = Product.HAZARDS
        yield origins

    def _read_class(self, source: Source, cls: ast.ClassDef, asked: str) -> Iterator[Origins]:
        """Its objects may hold whatever a method stores, and give whatever one returns."""
        origins = Origins(self._project, self._references, source, None)
        members = list(statements_in(cls.body))
        names = (name for member in members for name in (getattr(member, "name", ""), *map(dotted, targets_of(member))))
        origins.product = Product.OBJECTS if _HOOKS.isdisjoint(names) else Product.HAZARDS
        for base in cls.bases:
            origins.add(ast.Call(base.value if isinstance(base, ast.Subscript) else base, [], []))
        if asked == RESULT:
            yield origins
            for member in members:
                if isinstance(member, FunctionNode):
                    yield from self._origins(source, member, ANY_ATTRIBUTE)
                if not getattr(member, "name", "").endswith("__"):
                    yield from self._origins(source, member, RESULT)

    def _delegates(self, source: Source, function: FunctionNode) -> Origins:
        """The callees that may store on the function's behalf."""
        key = function, None
        if key not in self._notes(source):
            body = _body_of(source, function)
            origins = self._notes(source)[key] = Origins(self._project, self._references, source, body)
            for call in body.delegated:
                origins.add_callee(call)
        return cast(Origins, self._notes(source)[key])


def attributes_cleared_by(code: Code, methods: Methods) -> set[str]:
    """Those that it sets to a constant, also through a method or property that it uses inside an expression."""
    names: set[str] = set()
    codes = [code]
    for source, node in codes:
        if isinstance(node, FunctionNode) and len(codes) <= limits.STUDIED_CALLEES:
            stored = _body_of(source, node).stored()
            names.update(name for name, value in stored if isinstance(value.node, ast.Constant))
            used = (method for use in uses_of_self(source, node) for method in methods(use[0]))
            codes += (method for method in used if method not in codes)
    return names


def _openers_used_by(source: Source, function: FunctionNode, methods: Methods) -> list[Code]:
    """The methods and properties that it uses anywhere and that set an attribute, as in opening on first use."""
    names = [use[0] for use in uses_of_self(source, function)]
    names += ("__getitem__", "__iter__") if _body_of(source, function).takes_items else ()
    used = ((home, node) for name in dict.fromkeys(names) for home, node in methods(name))
    functions = ((home, node) for home, node in used if isinstance(node, FunctionNode))
    return [function for function in functions if set(_body_of(*function).set_on_arguments()) - {EMPTIED}]


def _is_filled_later(value: ast.expr | None) -> bool:
    """A global that begins as None or as an empty container may come to hold anything."""
    match value:
        case ast.Constant(value=None) | ast.List(elts=[]) | ast.Dict(keys=[]):
            return True
    return isinstance(value, ast.Call) and last_name(value.func).lower().endswith(("dict", "list", "set", "local"))


_UNKNOWN_CODE = ast.Constant(...)


@per_node
def _members(source: Source, statement: ast.AST) -> dict[str, list[Code]]:
    members: dict[str, list[Code]] = {}
    for member in getattr(statement, "body", ()):
        members.setdefault(getattr(member, "name", ""), []).append((source, member))
    return members


@per_node
def _body_of(source: Source, function: FunctionNode) -> Body:
    return Body(source, function)
