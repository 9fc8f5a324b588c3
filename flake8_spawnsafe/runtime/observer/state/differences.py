"""Sets a worker's globals against the outline of its parent's."""

from __future__ import annotations

import itertools
import os
import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .. import places
from . import values
from .outlines import Node
from .values import ABSENT, Label, Step

_CLOCKS: list[Callable[[], float]] = [time.time, time.monotonic, time.perf_counter]
_CLOCKS += [time.time_ns, time.monotonic_ns, time.perf_counter_ns]
_FIRST_READINGS = [clock() for clock in _CLOCKS]


class Difference:
    """A variable, attribute or item that is not in the worker what it was in the parent."""

    def __init__(self, module: str, path: tuple[Step, ...], owner: object, theirs: int | None, ours: object) -> None:
        self.module = module
        self.path = path
        self.owner = owner
        self.theirs = theirs
        """The number of the parent's node, if it had a value."""
        self.ours = ours
        self.our_label: Label | None = None
        self.is_remade = False
        """Whether it is in something that the worker made on finding that it had none."""


class Comparison:
    def __init__(
        self,
        nodes: list[Node],
        roots: dict[str, int],
        is_thorough: bool,
        files: dict[str, str],
        callers: list[tuple[str, int]],
    ) -> None:
        self.files = files
        """Of the user's modules in the parent, by name."""
        self.callers = callers
        """The user's lines that were running as the parent started this worker."""
        self.remade_at: set[tuple[str, int]] = set()
        """The lines at which the worker made what it lacked."""
        self.names: set[str] = set()
        """Every name on the way to a difference."""
        self.library_names: dict[str, set[str]] = {}
        self._nodes = nodes
        self._unimported = roots
        self._is_thorough = is_thorough
        self._module_count = 0
        self._differences: dict[tuple[object, Step], Difference] = {}
        self._contents: dict[int, list[Difference]] = {}
        self._compared: dict[tuple[int, int], object] = {}  # With the value, so that its id is not used again.
        self._cut_short: set[int] = set()
        self.catch_up()

    def catch_up(self) -> None:
        """Compares the modules that the worker has imported since the last call."""
        if len(sys.modules) == self._module_count:
            return
        self._module_count = len(sys.modules)
        for name in [name for name in self._unimported if name in sys.modules]:
            module = sys.modules[name]
            if getattr(places.attributes(module).get("__spec__"), "_initializing", False):
                self._module_count = 0
            elif (number := self._unimported.pop(name, None)) is not None:
                # Under `python -m package`, the worker's `__main__` is not the parent's.
                if name not in self.files or places.is_users(places.file_of(name)):
                    self._compare_parts(module, number, name, ())

    def at(self, owner: object, step: Step) -> Difference | None:
        return self._differences.get((_identity(owner), step))

    def at_item(self, owner: object, step: Step, value: object) -> Difference | None:
        """Of a long container only the first items are known, so one that is missing is laid to its length."""
        is_unknown = value is ABSENT and id(owner) in self._cut_short and step[0] != "."
        return self.at(owner, step) or (self.at(owner, values.LENGTH) if is_unknown else None)

    def within(self, holder: object) -> list[Difference]:
        """Among its parts, and theirs as far as those are containers."""
        return [found for found in self._contents.get(id(holder), ()) if self.at(found.owner, found.path[-1]) is found]

    def has_holders(self) -> bool:
        """Whether a local variable could lead to a difference."""
        return bool(self._contents)

    def forget(self, difference: Difference) -> None:
        self._differences.pop((_identity(difference.owner), difference.path[-1]), None)

    def compare_again(self, difference: Difference, value: object) -> None:
        """The worker has put `value` where the difference was."""
        self.forget(difference)
        before = set(self._differences.values())
        self._compare(difference.owner, value, difference.theirs, difference.module, difference.path)
        for found in set(self._differences.values()) - before:
            found.is_remade = True
            if found.owner is difference.owner:
                self._contents.setdefault(id(found.owner), []).append(found)

    def still_differs(self, difference: Difference, value: object) -> bool:
        ours = None if value is ABSENT else self._label(value)
        return ours != self.their_label(difference) or (ours is not None and ours[0] == values.SHARED)

    def is_unchanged(self, difference: Difference, value: object) -> bool:
        """Whether `value` is still what the worker had when the difference was found."""
        ours = difference.our_label
        if value is ABSENT or ours is None:
            return value is difference.ours
        return (value is difference.ours or ours[0] == values.PLAIN) and self._label(value) == ours

    def their_label(self, difference: Difference) -> Label | None:
        return None if difference.theirs is None else self._nodes[difference.theirs][0]

    def _label(self, value: object) -> Label:
        return values.label(value, self._is_thorough)

    def _compare(
        self, owner: object, value: object, number: int | None, module: str, path: tuple[Step, ...]
    ) -> list[Difference]:
        ours = None if value is ABSENT else self._label(value)
        theirs = None if number is None else self._nodes[number][0]
        if number is not None and ours and ours == theirs and ours[0] != values.SHARED:
            found = self._compare_parts(value, number, module, path)
            return found if values.is_a(value, values.CONTAINERS) else []
        if ours == theirs is None or _is_own_to_each_process(ours, theirs):
            return []
        difference = self._differences[_identity(owner), path[-1]] = Difference(module, path, owner, number, value)
        difference.our_label = ours
        self.names.update(key for _, key in path if type(key) is str)
        if module not in self.files:
            self.library_names.setdefault(module, set()).add(path[0][1])
        return [difference]

    def _compare_parts(self, holder: Any, number: int, module: str, path: tuple[Step, ...]) -> list[Difference]:
        _, theirs, is_complete = self._nodes[number]
        if theirs is None or (id(holder), number) in self._compared:
            return self._contents.get(id(holder), [])
        self._compared[id(holder), number] = holder
        if is_complete:
            ours = dict(itertools.islice(values.parts(holder), 2 * len(theirs) + 10))
        else:
            ours = {}
            self._cut_short.add(id(holder))
        found = []
        for step in [*theirs, *(step for step in ours if step not in theirs)]:
            value = ours[step] if step in ours else values.part(holder, step)
            found += self._compare(holder, value, theirs.get(step), module, (*path, step))
        if found and (path or (module in self.files and module != "__main__")):
            self._contents[id(holder)] = found
        return found


class Globals:
    """A frame's globals, standing for their module. A worker's `__main__` is only a copy of them."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.__dict__ = namespace


def _identity(owner: object) -> object:
    if values.is_a(owner, (ModuleType, Globals)):
        return places.as_in_parent(str(values.part(owner, (".", "__name__"))))
    return id(owner)


def _is_own_to_each_process(ours: Label | None, theirs: Label | None) -> bool:
    """A reading of a clock, or a process's id."""
    if not ours or not theirs or ours[1] != theirs[1] or type(ours[2]) not in (int, float):
        return False
    readings = zip(_CLOCKS, _FIRST_READINGS)
    return ours[2] == os.getpid() or any(
        type(first) is type(ours[2]) and first <= ours[2] <= clock() for clock, first in readings
    )
