"""Which definitions mention which, and which names of libraries. Each is read when it is first reached."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .. import limits
from ..project.outline import Statement, dotted_names
from ..project.sources import Source
from .references import Definition, References

_ASSIGNMENT = re.compile(r"(\w+) *=(?!=)")
_BASES = re.compile(r"class \w+\(([^)]*)")


class Node:
    """A top-level statement, a class without its methods, one method, or any other piece of code."""

    __slots__ = (
        "bases", "callees", "code", "declares_globals", "far", "libraries", "method", "near", "relatives", "source",
        "statement",
    )  # fmt: skip

    def __init__(self, source: Source, statement: Statement, code: Statement, method: str = "") -> None:
        self.source = source
        self.statement = statement
        self.code = code
        self.method = method
        self.relatives: list[Node] = []
        """The methods of a class, or the class of a method."""
        self.callees: list[Node] | None = None
        """All that it mentions. This and the rest are known once it has been read."""
        self.bases: tuple[Node, ...] = ()
        self.near: tuple[Node, ...] = ()
        """Its relatives, its bases, and its callees in the same file."""
        self.far: tuple[Node, ...] = ()
        """Its other callees."""
        self.libraries: tuple[str, ...] = ()
        self.declares_globals = False


class _Walk:
    """What a search has come to."""

    def __init__(self, free: set[Source]) -> None:
        self.nodes: set[Node] = set()
        self.sources = free
        self.characters = 0


class Graph:
    def __init__(self, references: References) -> None:
        self._references = references
        self._nodes: dict[Statement, Node] = {}
        self._files: dict[Source, Node] = {}
        self._walked: _Walk | None = _Walk(set())

    def of_file(self, source: Source) -> Node:
        """Relevance can only come in through an import, so the file's own definitions need not be told apart."""
        if source not in self._files:
            outline = source.outline
            self._files[source] = self.of_code(source, outline.code if outline.imports or outline.stars else "", False)
        return self._files[source]

    def of_code(self, source: Source, code: str, own: bool = True) -> Node:
        statement = Statement(0, code)
        node = Node(source, statement, statement)
        self.callees(node, own)
        return node

    def mentioned_by(self, source: Source, statement: Statement) -> Iterator[Definition]:
        shell = self._node(source, statement)
        return ((other.source, other.statement) for node in (shell, *shell.relatives) for other in self.callees(node))

    def horizon(self, source: Source) -> int | None:
        """Through how many files its mentions can be followed within the limit. None if to their end."""
        root = self.of_file(source)
        # While all that any file has mentioned is within the limit together, no file need walk through it again.
        if self._walked and self._walk(root, self._walked) is None:
            return None
        self._walked = None
        return self._walk(root, _Walk({root.source}))

    def _walk(self, root: Node, walk: _Walk) -> int | None:
        seen, sources = walk.nodes, walk.sources
        layer, depth = [root], 0
        while layer:
            beyond: dict[Node, None] = {}
            for node in layer:
                self.callees(node)
                layer += (other for other in node.near if other not in seen)
                seen.update(node.near)
                for other in node.far:
                    beyond[other] = None
                    if other.source not in sources:
                        sources.add(other.source)
                        walk.characters += len(other.source.text)
                if walk.characters > limits.GATED_CHARACTERS:
                    return max(depth, 1)
            layer, depth = [node for node in beyond if node not in seen], depth + 1
            seen.update(layer)
        return None

    def callees(self, node: Node, own: bool = True) -> list[Node]:
        if node.callees is None:
            source, mentions = node.source, node.code.mentions - _only_assigned(node.code)
            if "__subclasses__" in node.code.code:  # The file imports them just so that they exist.
                mentions |= {name for name in source.outline.imports if name not in source.outline.word_counts}
            libraries, definitions = self._references.resolve(source, mentions, own)
            node.libraries, node.declares_globals = tuple(libraries), "global" in mentions
            node.callees = [self._node(*definition) for definition in sorted(definitions, key=_position)]
            if definitions and (bases := _BASES.findall(node.code.code)):
                _, definitions = self._references.resolve(source, dotted_names(" ".join(bases)), own)
                node.bases = tuple(self._node(*definition) for definition in definitions)
            node.far = tuple([o for o in node.callees if o.source.path != source.path and o not in node.bases])
            node.near = (*node.relatives, *node.bases, *[o for o in node.callees if o.source.path == source.path])
        return node.callees

    def _node(self, source: Source, statement: Statement) -> Node:
        if statement not in self._nodes:
            code, methods = statement.members
            shell = self._nodes[statement] = Node(source, statement, code)
            shell.relatives = [Node(source, statement, methods[name], name) for name in methods]
            for method in shell.relatives:
                method.relatives.append(shell)
        return self._nodes[statement]


def _position(definition: Definition) -> tuple[str, int]:
    return definition[0].path, definition[1].line


def _only_assigned(statement: Statement) -> set[str]:
    """A plain assignment does not read its target. Or a name that is assigned often would have edges past counting."""
    target = _ASSIGNMENT.match(statement.code) if statement.line else None
    return {target[1]} if target and statement.words.count(target[1]) == 1 else set()
