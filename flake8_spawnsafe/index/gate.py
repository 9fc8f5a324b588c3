"""The gate: which code is worth interpreting.

A definition is hot if it, or a definition that it mentions, names something that starts workers or is a dataset.
A class is not hot for the sake of a method: it carries the method's name, and so does all that mentions the class.
Code becomes hot when it also asks for an attribute of that name.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from .. import limits
from ..catalog import Catalog, calls_in
from ..project.imports import Project
from ..project.outline import Statement, dotted_names
from ..project.sources import Source
from .references import Definition, References

if TYPE_CHECKING:
    from ..catalog.schema import Entry

# Relevance is a set of bits. Each one above these stands for the name of a hot method that is carried.
COLD = 0
DATASETS = 1
WORKERS = 2
GLOBALS = 4  # A `global` statement.
_CROWDED = 8  # It would carry too many names to keep apart, and is simply hot.
_FIRST_NAME = 16

LOADER_OPTIONS = ("num_workers", "collate_fn", "worker_init_fn")
"""Whatever is given the first and one of the others is a data loader."""
_BASES = re.compile(r"class \w+\(([^)]*)")


class _Node(NamedTuple):
    """A top-level statement, a class without its methods, or one method."""

    source: Source
    statement: Statement
    method: str = ""


class Gate:
    def __init__(self, project: Project, references: References) -> None:
        self._project = project
        self._references = references
        self._relevance: dict[_Node, int] = {}
        self._callees: dict[_Node, list[_Node]] = {}
        self._library_relevance: dict[str, int] = {}
        self._mention_relevance: dict[str, int] = {}
        self._line_relevance: dict[tuple[Source, int, int], int] = {}
        self._name_bits: dict[str, int] = {}

    def wanted_in(self, source: Source) -> int:
        """Datasets matter by themselves only where latent findings are made."""
        return WORKERS if self._project.settings.proven_only or source.is_test else WORKERS | DATASETS

    def of_file(self, source: Source) -> int:
        outline = source.outline
        # Relevance can only come in through an import, so the file's own definitions need not be told apart yet.
        return self._of_code(source, outline.code, own=False) if outline.imports or outline.stars else COLD

    def of_node(self, source: Source, node: ast.stmt | ast.expr) -> int:
        key = source, node.lineno, node.end_lineno or node.lineno
        if key not in self._line_relevance:
            self._line_relevance[key] = self._of_code(source, source.outline.code_of(*key[1:]), own=True)
        return self._line_relevance[key]

    def is_named_in_a_definition(self, source: Source, name: str) -> bool:
        """Or in a lambda, or through `globals()`."""
        return not source.outline.words_in_definitions.isdisjoint((name, "globals", "eval"))

    def is_named_again(self, source: Source, name: str) -> bool:
        """Whether the file has the name anywhere but in its definition."""
        return source.outline.word_counts[name] > 1

    def of_name(self, source: Source, name: str) -> int:
        return self._of_code(source, name, own=True)

    def may_name_one_of(self, source: Source, library_names: set[str]) -> bool:
        if not any(name.partition(".")[0] in source.outline.packages for name in library_names):
            return False
        libraries, _ = self._references.resolve(source, dotted_names(source.outline.code), own=False)
        return not library_names.isdisjoint(map(self._project.catalog.canonical, libraries))

    def mentioned_by(self, source: Source, statement: Statement) -> Iterator[Definition]:
        shell = _Node(source, statement)
        self._settle([shell])
        return (callee[:2] for node in (shell, *_relatives(shell)) for callee in self._callees[node])

    def carried_names(self, relevance: int) -> list[str]:
        return [name for name, bit in self._name_bits.items() if relevance & bit] if relevance >= _FIRST_NAME else []

    def _of_code(self, source: Source, code: str, own: bool) -> int:
        relevance, callees = self._mentioned(source, dotted_names(code), own)
        relevance |= _of_options(code)
        self._settle(callees)
        for callee in callees:
            relevance |= self._relevance[callee]
        if relevance >= _FIRST_NAME and not relevance & WORKERS:
            if self._asks_for(relevance, Statement(0, code), callees) or self._inherits_hot_method(source, code, own):
                relevance |= WORKERS
        return relevance

    def _inherits_hot_method(self, source: Source, code: str, own: bool) -> bool:
        """A framework may call such a method without anybody's naming it."""
        bases = self._bases(source, code, own)
        for base in bases:
            bases += (
                further for further in self._bases(base.source, base.statement.code, True) if further not in bases
            )
        return any(self._relevance.get(method, COLD) & WORKERS for base in bases for method in _relatives(base))

    def _bases(self, source: Source, code: str, own: bool) -> list[_Node]:
        return self._mentioned(source, dotted_names(" ".join(_BASES.findall(code))), own)[1]

    def _settle(self, nodes: Iterable[_Node]) -> None:
        """Give a relevance to the nodes and to all that they mention, however indirectly."""
        users: dict[_Node, list[_Node]] = {}
        new = [node for node in nodes if node not in self._relevance]
        pending = list(new)
        while pending:
            node = pending.pop()
            if node not in self._relevance:
                mentions = _code_of(node).mentions
                relevance, self._callees[node] = self._mentioned(node.source, mentions, own=True)
                self._relevance[node] = (
                    relevance | _of_options(_code_of(node).code) | (GLOBALS if "global" in mentions else COLD)
                )
                for other in (*self._callees[node], *_relatives(node)):
                    users.setdefault(other, []).append(node)
                    pending.append(other)
        # In rounds, so that names travel together: one by one, they would each cross the whole graph.
        warm = dict.fromkeys(node for node in (*users, *new) if self._relevance[node])
        while warm:
            for node in warm:
                if self._relevance[node] >= _FIRST_NAME and not self._relevance[node] & WORKERS:
                    is_asked = self._asks_for(self._relevance[node], _code_of(node), self._callees[node])
                    self._relevance[node] |= WORKERS if is_asked else COLD
            current, warm = warm, {}
            for node in current:
                for user in users.get(node, ()):
                    relevance = _capped(self._relevance[user] | self._passed_on(node, user))
                    if relevance != self._relevance[user]:
                        self._relevance[user] = relevance
                        warm[user] = None

    def _passed_on(self, node: _Node, user: _Node) -> int:
        relevance = self._relevance[node]
        if node.statement is not user.statement:
            return relevance
        if node.method and relevance & WORKERS and not relevance & _CROWDED:
            relevance |= self._bit_of(node.method)
        return relevance & ~WORKERS

    def _asks_for(self, relevance: int, statement: Statement, callees: list[_Node]) -> bool:
        """What it calls may do the asking, as in `Trainer(Runner()).fit()`, and so may a class that it extends."""
        wanted, asked = self.carried_names(relevance), statement.attributes
        if not asked.isdisjoint(wanted):
            return True
        bases = tuple(f"class {name}" for text in _BASES.findall(statement.code) for name in re.findall(r"\w+", text))
        if any(c.statement.code.startswith(bases) and not c.statement.attributes.isdisjoint(wanted) for c in callees):
            return True
        askers, seen = [(callee, asked) for callee in callees], set(callees)
        for node, asked_of_it in askers:
            attributes = _code_of(node).attributes
            if not attributes.isdisjoint(wanted):
                return True
            if len(askers) < limits.ASKERS:
                methods = [
                    node._replace(method=name) for name in sorted(node.statement.members[1].keys() & asked_of_it)
                ]
                further = [other for other in (*methods, *self._callees[node]) if other not in seen]
                seen.update(further)
                asked_of_them = attributes | asked_of_it if node.statement.bases else attributes
                askers += ((other, asked_of_them) for other in further)
        return False

    def _mentioned(self, source: Source, names: Iterable[str], own: bool) -> tuple[int, list[_Node]]:
        libraries, definitions = self._references.resolve(source, names, own)
        relevance = COLD
        for name in libraries:
            relevance |= self._of_mention(name)
        return relevance, [_Node(*definition) for definition in sorted(definitions, key=_position)]

    def _of_mention(self, name: str) -> int:
        """A library's module is not hot for the sake of what is in it. As a class does, it carries the names."""
        if name not in self._mention_relevance:
            relevance, catalog = self.of_library(name), self._project.catalog
            if relevance and not _entry_around(catalog, name):
                relevance, module = COLD, catalog.canonical(name)
                for member in catalog.names_under(name):
                    owner, _, last = member.rpartition(".")
                    if owner == module and catalog.entry(member):
                        inner = self.of_library(member)
                        relevance |= inner & DATASETS | (self._bit_of(last) if inner & WORKERS else COLD)
            self._mention_relevance[name] = _capped(relevance)
        return self._mention_relevance[name]

    def _bit_of(self, name: str) -> int:
        return self._name_bits.setdefault(name, _FIRST_NAME << len(self._name_bits))

    def of_library(self, name: str) -> int:
        """What the name does itself, and what is inside it or is used by its entry."""
        if name not in self._library_relevance:
            relevance = COLD
            names = [name] if self._project.catalog.describes(name.partition(".")[0]) else []
            for reached in names:
                entry = _entry_around(self._project.catalog, reached)
                related = list(self._project.catalog.names_under(reached))
                for part in (entry, *entry.methods.values()) if entry else ():
                    relevance |= (
                        WORKERS if (part.workers and not part.per_process) or part.start_method or part.builds else COLD
                    )
                    relevance |= DATASETS if part.role in ("dataset", "transform") else COLD
                    related += calls_in(part)
                described = (other for other in related if self._project.catalog.describes(other.partition(".")[0]))
                names += (other for other in described if other not in names)
            self._library_relevance[name] = relevance
        return self._library_relevance[name]


def _entry_around(catalog: Catalog, name: str) -> Entry | None:
    """The entry of the name, or else of the class whose member it is."""
    parts = name.split(".")
    return next(filter(None, (catalog.entry(".".join(parts[:end])) for end in range(len(parts), 1, -1))), None)


def _of_options(code: str) -> int:
    count, *others = LOADER_OPTIONS
    return WORKERS if count in code and any(option in code for option in others) else COLD


def _position(definition: tuple[Source, Statement]) -> tuple[str, int]:
    return definition[0].path, definition[1].line


def _capped(relevance: int) -> int:
    if relevance & _CROWDED or (relevance // _FIRST_NAME).bit_count() > limits.CARRIED_NAMES:
        return relevance % _FIRST_NAME | _CROWDED | WORKERS
    return relevance


def _code_of(node: _Node) -> Statement:
    shell, methods = node.statement.members
    return methods[node.method] if node.method else shell


def _relatives(node: _Node) -> list[_Node]:
    """A class and its methods share what they carry."""
    names = [""] if node.method else node.statement.members[1]
    return [_Node(node.source, node.statement, name) for name in names]
