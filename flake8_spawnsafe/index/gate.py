"""The gate: which code is worth interpreting.

A definition is hot if it, or a definition that it mentions, names something that starts workers or is a dataset.
A class is not hot for the sake of a method: it carries the method's name, and so does all that mentions the class.
Code becomes hot when it also asks for an attribute of that name.
"""

from __future__ import annotations

import ast
import os
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import compress
from typing import TYPE_CHECKING

from .. import limits
from ..catalog import Catalog, calls_in
from ..project.imports import Project
from ..project.sources import Source
from .graph import Graph, Node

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


class Gate:
    def __init__(self, project: Project, graph: Graph) -> None:
        self._project = project
        self._graph = graph
        self._beyond: Gate | None = self
        """The gate that judges what is mentioned in other files."""
        self._limited: list[Gate] = []
        self._relevance: dict[Node, int] = {}
        self._line_relevance: dict[tuple[Source, int, int], int] = {}
        self._library_relevance: dict[str, int] = {}
        self._mention_relevance: dict[str, int] = {}
        self._name_bits: dict[str, int] = {}
        self._names: dict[int, frozenset[str]] = {}

    def within(self, files: int) -> Gate:
        """One that follows mentions through only so many files. The way to a base class is free."""
        while len(self._limited) <= files:
            gate = copy(self)
            gate._beyond = self._limited[-1] if self._limited else None
            gate._relevance, gate._line_relevance = {}, {}
            self._limited.append(gate)
        return self._limited[files]

    def wanted_in(self, source: Source) -> int:
        """Datasets matter by themselves only where latent findings are made."""
        folders = os.path.dirname(source.path).removeprefix(self._project.root).split(os.sep)
        serves_tests = source.is_test or "tests" in folders
        return WORKERS if self._project.settings.proven_only or serves_tests else WORKERS | DATASETS

    def of_file(self, source: Source) -> int:
        return self._of_code(self._graph.of_file(source))

    def of_node(self, source: Source, node: ast.stmt | ast.expr) -> int:
        key = source, node.lineno, node.end_lineno or node.lineno
        if key not in self._line_relevance:
            self._line_relevance[key] = self._of_code(self._graph.of_code(source, source.outline.code_of(*key[1:])))
        return self._line_relevance[key]

    def is_named_in_a_definition(self, source: Source, name: str) -> bool:
        """Or in a lambda, or through `globals()`."""
        return not source.outline.words_in_definitions.isdisjoint((name, "globals", "eval"))

    def is_named_again(self, source: Source, name: str) -> bool:
        """Whether the file has the name anywhere but in its definition."""
        return source.outline.word_counts[name] > 1

    def of_name(self, source: Source, name: str) -> int:
        return self._of_code(self._graph.of_code(source, name))

    def may_name_one_of(self, source: Source, library_names: set[str]) -> bool:
        if not any(name.partition(".")[0] in source.outline.packages for name in library_names):
            return False
        named = map(self._project.catalog.canonical, self._graph.of_file(source).libraries)
        return not library_names.isdisjoint((*named, *source.outline.imports))

    def carried_names(self, relevance: int) -> frozenset[str]:
        bits = relevance // _FIRST_NAME
        if bits not in self._names:
            self._names[bits] = frozenset(compress(self._name_bits, map(int, reversed(f"{bits:b}"))))
        return self._names[bits]

    def _of_code(self, node: Node) -> int:
        self._settle(self._seen_from(node))
        relevance = self._of_own_mentions(node)
        for other in self._seen_from(node):
            relevance |= self._relevance[other]
        if relevance >= _FIRST_NAME and not relevance & WORKERS:
            if self._asks_for(relevance, node) or self._inherits_hot_method(node):
                relevance |= WORKERS
        return relevance

    def _seen_from(self, node: Node) -> tuple[Node, ...]:
        """What this gate judges itself, of all that the node mentions."""
        self._graph.callees(node)
        return node.near + node.far if self._beyond is self else node.near

    def _of_own_mentions(self, node: Node) -> int:
        relevance = _of_options(node.code.code) | (GLOBALS if node.declares_globals else COLD)
        for name in node.libraries:
            relevance |= self._of_mention(name)
        for method in self._project.catalog.listed("own_methods"):
            relevance |= self.of_library(f"builtins._any.{method}") if method in node.code.code else COLD
        if self._beyond and self._beyond is not self:
            self._beyond._settle(node.far)
            for other in node.far:
                relevance |= self._beyond._relevance[other]
        return relevance

    def _inherits_hot_method(self, node: Node) -> bool:
        """A framework may call such a method without anybody's naming it."""
        bases = list(node.bases)
        for base in bases:
            bases += (further for further in base.bases if further not in bases)
        return any(self._relevance[method] & WORKERS for base in bases for method in base.relatives)

    def _settle(self, nodes: Iterable[Node]) -> None:
        """Give a relevance to the nodes and to all that they mention, however indirectly."""
        relevances = self._relevance
        pending = [node for node in nodes if node not in relevances]
        users: dict[Node, list[Node]] = {node: [] for node in pending}
        while pending:
            node = pending.pop()
            if node not in relevances:
                for other in self._seen_from(node):
                    users.setdefault(other, []).append(node)
                    pending.append(other)
                relevances[node] = _capped(self._of_own_mentions(node))
        # In rounds, so that names travel together: one by one, they would each cross the whole graph.
        warm = dict.fromkeys(node for node in users if relevances[node])
        while warm:
            for node in warm:
                if relevances[node] >= _FIRST_NAME and not relevances[node] & WORKERS:
                    relevances[node] |= WORKERS if self._asks_for(relevances[node], node) else COLD
            current, warm = warm, {}
            for node in current:
                for user in users[node]:
                    relevance = relevances[user] | self._passed_on(node, user)
                    if relevance != relevances[user] and (relevance := _capped(relevance)) != relevances[user]:
                        relevances[user] = relevance
                        warm[user] = None

    def _passed_on(self, node: Node, user: Node) -> int:
        relevance = self._relevance[node]
        if node.statement is not user.statement:
            return relevance
        if node.method and relevance & WORKERS and not relevance & _CROWDED:
            relevance |= self._bit_of(node.method)
        return relevance & ~WORKERS

    def _asks_for(self, relevance: int, node: Node) -> bool:
        return not all(map(self.carried_names(relevance).isdisjoint, self._asked_by(node)))

    def _asked_by(self, node: Node) -> Iterator[set[str]]:
        """What it calls may do the asking, as in `Trainer(Runner()).fit()`, and so may a class that it extends."""
        yield (asked := node.code.attributes)
        yield from (base.statement.attributes for base in node.bases)
        callees = self._graph.callees(node)
        askers, seen = [(callee, asked) for callee in callees], set(callees)
        for asker, asked_of_it in askers:
            yield (attributes := asker.code.attributes)
            if len(askers) < limits.ASKERS:
                methods = (method for method in asker.relatives if method.method in asked_of_it)
                further = [other for other in (*methods, *self._graph.callees(asker)) if other not in seen]
                seen.update(further)
                asked_of_them = attributes | asked_of_it if asker.statement.bases else attributes
                askers += ((other, asked_of_them) for other in further)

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


def _capped(relevance: int) -> int:
    if relevance & _CROWDED or (relevance // _FIRST_NAME).bit_count() > limits.CARRIED_NAMES:
        return relevance % _FIRST_NAME | _CROWDED | WORKERS
    return relevance
