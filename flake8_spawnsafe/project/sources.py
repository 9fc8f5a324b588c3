"""Source files, and the cache that keeps them while they are unchanged."""

from __future__ import annotations

import ast
import gc
import os
import re
import tokenize
from collections import OrderedDict
from functools import cached_property
from typing import Any

from .. import limits
from ..syntax import find, last_name
from . import trees
from .lines import Lines
from .outline import Outline

_SAVING = 3  # How many times smaller a tree is without the bodies that nobody needs, roughly.
_STAR = re.compile(r"import[\s\\]*\*")
_ALL = re.compile(r"""^__all__ = [\[(]([\s\w"',]*)[\])]$""", re.MULTILINE)


class Source:
    """The text of one file, and what is derived from it on demand."""

    def __init__(self, path: str, text: str, tree: ast.Module | None = None) -> None:
        self.path = path
        self.text = text
        if tree is not None:
            self.tree = tree

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.text)

    @property
    def stars(self) -> list[str]:
        """The modules from which it imports everything."""
        return self.outline.stars if _STAR.search(self.text) else []

    @property
    def star_exports(self) -> list[str]:
        """What a star import of it may bind. A large package has thousands of these, so `__all__` is tried first."""
        start = self.text.find("__all__")
        if (listed := _ALL.match(self.text, start)) and self.text.find("__all__", listed.end()) < 0:
            return re.findall(r"\w+", listed[1])
        return [*self.outline.definitions, *self.outline.imports]

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)

    @cached_property
    def tree(self) -> ast.Module | None:
        """None for a file that does not parse."""
        try:
            return trees.parse(self.text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None

    @cached_property
    def notes(self) -> dict[object, Any]:
        """What the interpreter has worked out about the nodes of `tree`; dropped with it."""
        return {}

    @property
    def is_notebook(self) -> bool:
        return self.path.lower().endswith((".ipynb", "_nbqa_ipynb.py"))

    @cached_property
    def is_test(self) -> bool:
        name = os.path.basename(self.path)
        is_for_pytest = name.startswith("test_") or name.endswith("_test.py") or name == "conftest.py"
        return is_for_pytest or (name.startswith("test") and self._has_a_test_case())

    def _has_a_test_case(self) -> bool:
        bases = (base for cls in find(self.tree, ast.ClassDef) for base in cls.bases) if self.tree else ()
        return any(last_name(base).endswith("TestCase") for base in bases)

    def parse_sparingly(self) -> bool:
        """Keep only the bodies of those functions that are asked for. False if the whole tree may be in use already."""
        if "tree" in self.__dict__ or self.tree is None:
            return False
        trees.drop_bodies(self.tree.body, self.lines)
        return True

    def forget_tree(self) -> None:
        for name in ("tree", "notes"):
            self.__dict__.pop(name, None)


class SourceCache:
    """Files as they are on disk, checked against size and modification time. Never an editor's buffer."""

    def __init__(self) -> None:
        self._sources: dict[str, tuple[tuple[int, int], Source]] = {}
        self._parsed: OrderedDict[Source, int] = OrderedDict()
        """With the size of each tree, in characters of a whole one."""
        self._parsed_characters = self._dropped_characters = 0

    def read(self, path: str) -> Source | None:
        """None for a file that is missing, unreadable or too large."""
        try:
            stamp = size, _ = _stamp(path)
            if size > limits.FILE_CHARACTERS:
                return None
            if path not in self._sources or self._sources[path][0] != stamp:
                with tokenize.open(path) as file:
                    self._sources[path] = (stamp, Source(path, file.read()))
        except (OSError, SyntaxError, ValueError, LookupError):
            return None
        return self._sources[path][1]

    def sources(self) -> list[Source]:
        return [source for _, source in self._sources.values()]

    def forget_changed(self) -> bool:
        """Drop the files that have changed on disk since they were read. True if there were any."""
        changed = [
            path for path, (stamp, _) in self._sources.items() if not os.path.exists(path) or _stamp(path) != stamp
        ]
        for path in changed:
            del self._sources[path]
        return bool(changed)

    def forget_notes(self) -> None:
        """Notes may refer to the run that made them, which they would keep in memory after its end."""
        for source in self.sources():
            source.__dict__.pop("notes", None)

    def note_parsed(self, source: Source) -> None:
        if source not in self._parsed:
            is_spared = self._parsed_characters > limits.WHOLE_TREE_CHARACTERS and source.parse_sparingly()
            self._parsed[source] = len(source.text) // (_SAVING if is_spared else 1)
            self._parsed_characters += self._parsed[source]
        self._parsed.move_to_end(source)

    def trim(self) -> None:
        """Drop the trees that were used longest ago. Call between checks: a check relies on the identity of nodes."""
        while self._parsed_characters > limits.CACHED_TREE_CHARACTERS:
            oldest, size = self._parsed.popitem(last=False)
            self._parsed_characters -= size
            self._dropped_characters += size
            oldest.forget_tree()
        if self._dropped_characters > limits.DROPPED_TREE_CHARACTERS:
            self._dropped_characters = 0
            gc.collect()  # What is left of earlier checks holds on to the trees, in cycles.


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
