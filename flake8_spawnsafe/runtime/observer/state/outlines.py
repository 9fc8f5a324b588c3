"""Outlines the parent's globals as a worker starts."""

from __future__ import annotations

import collections
import itertools
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any, Optional

from .. import places
from . import values
from .values import Label, Step

Node = tuple[Label, Optional[dict[Step, int]], bool]
"""A value's label, the numbers of its parts' nodes if it was opened, and whether those are all of its parts."""

# An outline is made for every worker, so it must be cheap, above all when nobody has asked to compare.
_NODES = {False: 5_000, True: 50_000}
_WIDTH = {False: 100, True: 1_000}
_DEPTH = 8


def users_modules() -> dict[str, str]:
    """Their files, by name."""
    files = {name: places.file_of(name) for name in sys.modules.copy() if name != "__mp_main__"}
    return {name: file for name, file in files.items() if places.is_users(file)}


def of_globals(is_thorough: bool) -> tuple[list[Node], dict[str, int]]:
    """The nodes, and the number of each module's."""
    outline = _Outline(is_thorough)
    modules = {name: sys.modules[name] for name in users_modules()}
    roots = {name: outline.add_owner(values.parts(module), is_complete=False) for name, module in modules.items()}
    if is_thorough:
        for name, library in _libraries_in_reach(list(modules.values())).items():
            roots[name] = outline.add_library(library)
    outline.open_holders()
    return outline.nodes, roots


def _libraries_in_reach(modules: list[ModuleType]) -> dict[str, ModuleType]:
    """Those that the user's modules import, or import from, and their submodules."""
    names = {"builtins"}
    for module in modules:
        for _, value in values.parts(module):
            if values.is_a(value, ModuleType):
                names.add(places.attributes(value).get("__name__", ""))
            elif values.is_a(value, type):
                names.add(value.__module__)
    names.add(sys.modules["os"].path.__name__)
    return {
        name: module
        for name, module in sys.modules.copy().items()
        if (name in names or name.rpartition(".")[0] in names) and not places.is_users(places.file_of(name))
        if not name.rpartition(".")[2].startswith("_")
    }


class _Outline:
    def __init__(self, is_thorough: bool) -> None:
        self.nodes: list[Node] = []
        self._is_thorough = is_thorough
        self._numbers: dict[int, tuple[int, object]] = {}  # With the value, so that its id is not used again.
        self._unopened: collections.deque[tuple[Any, int, int]] = collections.deque()

    def add_owner(self, parts: Iterator[tuple[Step, object]], *, is_complete: bool) -> int:
        numbers = {step: self._add(value, 1) for step, value in parts}
        self.nodes.append(((values.HOLDER, "", None), numbers, is_complete))
        return len(self.nodes) - 1

    def add_library(self, module: ModuleType) -> int:
        """Only what a program might have set: public settings, and whatever it has patched."""
        parts = {}
        for name, value in places.attributes(module).items():
            is_setting = name[:1] != "_" and type(value) in (type(None), bool, int, float, str)
            if is_setting or values.is_patch(value):
                parts[".", name] = self._add(value, _DEPTH)
            elif values.is_a(value, type):
                patches = {(".", key): held for key, held in vars(value).items() if values.is_patch(held)}
                if patches:
                    numbers = {step: self._add(held, _DEPTH) for step, held in patches.items()}
                    self.nodes.append((values.label(value, False), numbers, False))
                    parts[".", name] = len(self.nodes) - 1
        self.nodes.append(((values.HOLDER, "", None), parts, False))
        return len(self.nodes) - 1

    def open_holders(self) -> None:
        """Breadth first, so that one large table does not crowd out the settings."""
        width, most = _WIDTH[self._is_thorough], len(self.nodes) + _NODES[self._is_thorough]
        while self._unopened and len(self.nodes) < most:
            holder, number, depth = self._unopened.popleft()
            try:
                parts = list(itertools.islice(values.parts(holder), width + 1))
            except RuntimeError:  # Another thread has changed it.
                continue
            numbers = {step: self._add(value, depth + 1) for step, value in parts[:width]}
            self.nodes[number] = self.nodes[number][0], numbers, len(parts) <= width

    def _add(self, value: object, depth: int) -> int:
        if id(value) not in self._numbers:
            label = values.label(value, self._is_thorough)
            self._numbers[id(value)] = len(self.nodes), value
            if label[0] == values.HOLDER and depth < _DEPTH:
                self._unopened.append((value, len(self.nodes), depth))
            self.nodes.append((label, None, False))
        return self._numbers[id(value)][0]
