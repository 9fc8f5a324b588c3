"""One abstract Python: where it stands, and how it reads, writes, branches and raises."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import NoReturn

from ... import limits
from ...index.survey import Survey
from ...project.imports import ModuleFile
from ...settings import Version
from ..facts import Facts, Site, Stack
from .frames import DeadEnd, Frame, Handler, Junction
from .heap import Heap
from .records import Coverage, Demand, Imports, Ledger, Traffic, Unshared
from .values import ANYTHING, Module, Slots, Table, Unknown, Value, Values, Write

_WHO_AM_I = ("__main__", "__mp_main__", "_process(", "_start_method", "environ")


class LimitReached(Exception):
    pass


class Phase(Enum):
    SCRIPT = auto()
    """The parent runs the checked file."""
    ENTRY = auto()
    """The parent calls a function that the script did not reach."""
    REIMPORT = auto()
    """A child runs the checked file again."""
    WORKER = auto()


class Machine:
    def __init__(self, survey: Survey, facts: Facts, oldest_python: Version) -> None:
        self.project, self.gate, self.side_effects = survey
        self.catalog = self.project.catalog
        self.facts = facts
        self.oldest_python = oldest_python
        source = facts.source

        self.heap = Heap()
        self.main = Module("__main__", ModuleFile(source.path, ()), source, self.heap.table({}, "__main__"))
        self.main.is_main = True
        self.process = self.heap.table({})
        """State that libraries keep for the whole process."""

        self.phase = Phase.SCRIPT
        self.in_script = True
        self.child_does_the_same = not any(word in source.text for word in _WHO_AM_I)
        """Nothing in the file tells a parent from a child, so one run stands for both."""
        self.importing: ast.stmt | None = None
        """The module-level statement that is running, unless it is under the main guard."""

        self.frame: Frame
        self.nesting = 0
        self.undecided = 0
        """How many tests that may go either way enclose the current statement."""
        self.repeating = False
        """A loop that starts processes is in its second round."""
        self.look_ups: set[Hashable] = set()
        """Those under way that may come round to themselves."""
        self.handlers: list[Handler] = []
        self.strict = False
        """Missing attributes and keys raise, as in Python; otherwise they are unknown, since much goes unseen."""
        self.escaped = ""
        """The last exception that nothing caught."""
        self.expecting_errors = 0

        self.steps = 0
        self.own_steps = 0
        self.step_budget = limits.STEPS + limits.STEPS_PER_LINE * source.text.count("\n")

        self.imports = Imports()
        self.demand = Demand()
        self.ledger = Ledger(self.heap.table({}))
        self.unshared = Unshared()
        self.coverage = Coverage()
        self.traffic = Traffic()

    @property
    def in_test(self) -> bool:
        return not self.in_script and self.facts.source.is_test

    @property
    def is_repeated_by_workers(self) -> bool:
        if self.phase is Phase.SCRIPT and self.child_does_the_same:
            return True
        return self.phase is Phase.REIMPORT or self.imports.under_way > 0

    @contextmanager
    def following_all(self, steps: int = limits.CALL_STEPS) -> Iterator[None]:
        frame = self.frame
        outer = frame.follows_all, frame.deadline
        frame.follows_all, frame.deadline = True, self.steps + steps
        try:
            yield
        finally:
            frame.follows_all, frame.deadline = outer

    @contextmanager
    def in_doubt(self) -> Iterator[None]:
        self.undecided += 1
        try:
            yield
        finally:
            self.undecided -= 1

    @contextmanager
    def looking_up(self, key: Hashable) -> Iterator[None]:
        self.look_ups.add(key)
        try:
            yield
        finally:
            self.look_ups.remove(key)

    @contextmanager
    def strictly(self) -> Iterator[None]:
        outer = self.strict, self.handlers, self.escaped
        self.strict, self.handlers = True, []
        try:
            with self.following_all():
                yield
        finally:
            self.strict, self.handlers, self.escaped = outer

    @contextmanager
    def standing_at(self, site: Site) -> Iterator[None]:
        outer, self.frame = self.frame, Frame(self.frame.module, site, None, self.frame)
        try:
            yield
        finally:
            self.frame = outer

    def site(self) -> Site:
        return Site(self.frame.source, self.frame.node)

    def stack(self) -> Stack:
        sites = []
        frame: Frame | None = self.frame
        while frame is not None:
            if not frame.is_catalogue:
                sites.append(Site(frame.source, frame.node))
            frame = frame.caller
        return tuple(sites)

    def table(self, slots: Slots, purpose: str) -> Table:
        """A table for an object that is being made."""
        return self.heap.table(slots, self.importing and (self.importing, self.frame.node, purpose))

    def read(self, table: Table, key: Hashable) -> Values | None:
        if table.place and self.phase is Phase.WORKER:
            self.note_read(table.place, key)
        return table.slots.get(key)

    def store(self, table: Table, key: Hashable, values: Values | None) -> None:
        """A write that the program itself makes, to anything but a local variable."""
        before = table.slots.get(key, ())
        self.heap.write(table, key, values)
        table.stored_at[key] = self.site()
        if table.place and self.phase is not Phase.WORKER and any(map(_is_from_environment, before)):
            self.ledger.from_environment.add((table.place, key))
        if table.place:
            self.note_write(table.place, key, values or ())

    def note_read(self, place: Hashable, key: Hashable) -> None:
        if self.phase is Phase.WORKER and not self.imports.under_way:
            self.ledger.worker_reads.setdefault((place, key), self.site())

    def note_write(self, place: Hashable, key: Hashable, values: Values) -> None:
        slot, write = (place, key), Write(self.site(), values)
        if self.is_repeated_by_workers:
            self.ledger.import_writes[slot] = (*self.ledger.import_writes.get(slot, ())[-limits.IMPORT_WRITES :], write)
        elif self.phase is Phase.WORKER:
            self.ledger.worker_writes.add(slot)
        else:  # A statement that stands at the top level itself is run by the child too.
            self.heap.write(self.ledger.parent_writes, slot, None if self.importing is self.frame.node else (write,))

    def step(self) -> None:
        self.steps += 1
        if self.frame.module is self.main:
            self.own_steps += 1
            if self.own_steps > self.step_budget:
                raise LimitReached(f"the limit of {self.step_budget:,} steps")

    def branch(self, arms: Iterable[Callable[[], Values | None]]) -> Values:
        """Run each arm from the present state, and go on from all those that come to their end."""
        junction = Junction(self)
        self.nesting += 1
        try:
            for arm in arms:
                with suppress(DeadEnd):
                    junction.arrive(arm() or ())
                self.heap.undo(junction.mark)
        finally:
            self.nesting -= 1
        return junction.meet()

    def throw(self, *class_names: str) -> NoReturn:
        """Raise an exception, given the names of its class and of that class's bases."""
        lineage = _lineage(class_names)
        for handler in reversed(self.handlers):
            if (self.strict or handler.frame is self.frame) and handler.catches & lineage:
                self.escaped = ""
                (handler.junction.jump if handler.frame is self.frame else handler.junction.abandon)()
        self.escaped = class_names[0]
        raise DeadEnd

    def would_catch(self, class_name: str) -> bool:
        lineage = _lineage((class_name,))
        return any(handler.catches & lineage for handler in self.handlers)

    def missing(self, class_name: str) -> Values:
        """The outcome of asking for an attribute or key that was not seen to be set."""
        if self.strict:
            self.throw(class_name)
        return ANYTHING


def _is_from_environment(value: Value) -> bool:
    return isinstance(value, Unknown) and value.varies == "environment"


def _lineage(class_names: tuple[str, ...]) -> set[str]:
    classes = (getattr(builtins, name, Exception) for name in class_names)
    return {*class_names, *(base.__name__ for cls in classes for base in getattr(cls, "__mro__", ()))}
