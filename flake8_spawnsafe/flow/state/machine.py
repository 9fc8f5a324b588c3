"""One abstract Python: where it stands, and how it reads, writes, branches and raises."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum, auto
from itertools import chain
from typing import NoReturn, TypeVar

from ... import limits
from ...index.reach import Reach
from ...index.survey import Survey
from ...project.imports import ModuleFile
from ..facts import Facts, Site, Stack, Way
from .arguments import Arguments
from .budget import Budget
from .frames import EXITS, DeadEnd, Exit, Frame, Handler, Junction
from .heap import Changes, Heap
from .knowledge import Knowledge
from .loaded import LoadedModules
from .observer import Observer
from .places import Globals, Made, Ordinals, Place
from .values import ANYTHING, REST, SIMPLE, Instance, Module, Reason, Slots, Table, Unknown, Value, Values

Intrinsic = Callable[["Machine", Arguments], Values]
"""An empty result stands for unknown."""
_Found = TypeVar("_Found")


class ProcessesDiffer(Exception):
    """One run cannot stand for both the parent and a child after all."""


class Phase(Enum):
    SCRIPT = auto()
    """The parent runs the checked file."""
    ENTRY = auto()
    """The parent calls a function that the script did not reach."""
    REIMPORT = auto()
    """A child runs the checked file again."""
    WORKER = auto()


class Machine:
    frame: Frame
    observer: Observer

    def __init__(self, survey: Survey, facts: Facts) -> None:
        self.project, self.references, self.gate = survey.project, survey.references, survey.gate
        self.side_effects, self.products = survey.side_effects, survey.products
        self.reach = Reach(survey, facts.source)
        self.catalog = self.project.catalog
        self.facts = facts
        self.pythons = facts.pythons
        self.intrinsics: dict[str, Intrinsic] = {}
        """The library functions that are modelled in code, by their dotted names."""

        self.heap = Heap()
        self.knowledge = Knowledge(self.heap)
        self.budget = Budget()
        self.detour_steps = 0
        """Taken by all detours of the checked file so far."""
        self.own_steps = 0
        """Taken in the checked file, under budgets that have ended."""
        self.all_steps = 0
        """Taken anywhere, also in rounds that were run again."""
        self.limits_hit = 0
        self.past_the_budget: list[Site] = []
        """The functions that the present worker had no steps left for."""
        self.way_to_worker = self.heap.path
        """What the parent had learnt when it started the present worker."""
        self._tracks_anyway = False
        self.imports = LoadedModules()
        variables = self.heap.table({}, Globals("__main__"))
        self.main = Module("__main__", ModuleFile(facts.source.path, ()), facts.source, variables)
        self.main.is_main = True
        self.process = self.heap.own_table()
        """State that libraries keep for the whole process."""

        self.phase = Phase.SCRIPT
        self.in_script = True
        self.child_does_the_same = False
        """Nothing has told a parent from a child, so one run of the file stands for both."""
        self.importing: ast.stmt | None = None
        """The module-level statement that is running, unless it is under the main guard."""
        self.ordinals = Ordinals()
        self.parent_has_a_log = False
        """It has added a handler on some path, and so it matters which attributes hold loggers."""

        self.is_precise = False
        """Otherwise some paths are merged. That can only add findings, so it is enough to show that there are none."""

        self.nesting = 0
        self.undecided = 0
        """How many tests that may go either way enclose the current statement."""
        self.way: Way = ()
        """Those among them that are `if` statements or conditional expressions."""
        self.forced: dict[ast.expr, bool] = {}
        """The only outcome that this run follows, for some of them."""
        self.repeating = False
        """A loop is in its second round."""
        self.look_ups: set[Hashable] = set()
        """Those under way that may come round to themselves."""
        self.handlers: list[Handler] = []
        self.strict = False
        """Missing attributes and keys raise, as in Python; otherwise they are unknown, since much goes unseen."""
        self.uncaught = ""
        """The last exception that nothing caught."""
        self.expecting_errors = 0
        self.stores: dict[tuple[Table, Hashable, Value], Site] = {}
        """In a precise run, where each slot was given each object."""
        self.written_tables: dict[Place, Table] = {}
        self.undoings: dict[Value, Changes] = {}
        """What takes each patch back, and the first half of a generator that was entered without `with`."""

    @property
    def in_test(self) -> bool:
        return not self.in_script and self.facts.source.is_test

    @property
    def is_repeated_by_workers(self) -> bool:
        if self.phase is Phase.SCRIPT and self.child_does_the_same:
            return True
        return self.phase is Phase.REIMPORT or self.imports.under_way > 0

    @property
    def is_child(self) -> bool:
        return self.is_repeated_by_workers or self.phase is Phase.WORKER

    @property
    def is_tracking(self) -> bool:
        """A worker is run once for all the paths that start it, and the catalogue's tests are not the program's."""
        if not self.is_precise or (self.phase is Phase.WORKER and not self._tracks_anyway) or self.frame.is_catalogue:
            return False
        return not self.frame.is_detour or self.all_steps < limits.TRACKED_STEPS

    @property
    def detour_share(self) -> int:
        """It shrinks once the file's detours have used up a budget, or each entry would pay for a library anew."""
        return limits.STEPS // (
            limits.DETOURS if self.detour_steps < limits.STEPS // (4 if self.in_test else 1) else limits.LATE_DETOURS
        )

    @property
    def entry_share(self) -> int:
        """It shrinks in a long check, or a file of many entries into a large library would take minutes."""
        if self.all_steps > 2 * limits.ALL_STEPS:
            return limits.STEPS // limits.LATE_DETOURS
        is_late = self.own_steps > limits.FILE_STEPS or self.all_steps > limits.ALL_STEPS
        return limits.STEPS // (limits.DETOURS if is_late else 1)

    def ask_which_process(self) -> None:
        """The program does something whose outcome differs between the parent's import and a child's."""
        if self.child_does_the_same and self.phase is Phase.SCRIPT and not self.imports.under_way:
            raise ProcessesDiffer

    @contextmanager
    def following_all(self, follows_all: bool = True) -> Iterator[None]:
        frame = self.frame
        outer, frame.follows_all = frame.follows_all, follows_all
        try:
            yield
        finally:
            frame.follows_all = outer

    @contextmanager
    def decorating(self) -> Iterator[None]:
        """What a decorator gives decides how a function pickles, so it is followed wherever it is."""
        frame = self.frame
        outer, frame.is_decorating = frame.is_decorating, frame.is_decorating or not frame.follows_all
        try:
            with self.following_all():
                yield
        finally:
            frame.is_decorating = outer

    @contextmanager
    def with_new_budget(self) -> Iterator[None]:
        outer, self.budget = self.budget, Budget()
        try:
            yield
        finally:
            if self.budget.is_spent_on_the_checked_file:
                self.facts.cut_short = f"the limit of {limits.STEPS:,} steps"
            self.own_steps += self.budget.own_steps
            self.budget = outer

    @contextmanager
    def on_a_detour(self) -> Iterator[None]:
        """With two shares of steps of its own, which make the file's later detours shorter."""
        with self.with_new_budget():
            self.budget.begin_detour(2 * self.detour_share)
            yield
            self.detour_steps += limits.STEPS - self.budget.left

    @contextmanager
    def tracking_anyway(self) -> Iterator[None]:
        outer, self._tracks_anyway = self._tracks_anyway, True
        try:
            yield
        finally:
            self._tracks_anyway = outer

    @contextmanager
    def in_doubt(self) -> Iterator[None]:
        self.undecided += 1
        try:
            yield
        finally:
            self.undecided -= 1

    def look_up(self, key: Hashable, find: Callable[[], _Found]) -> _Found:
        self.look_ups.add(key)
        try:
            return find()
        finally:
            self.look_ups.remove(key)

    @contextmanager
    def strictly(self) -> Iterator[None]:
        outer = self.strict, self.handlers, self.uncaught
        self.strict, self.handlers = True, []
        try:
            with self.following_all():
                yield
        finally:
            self.strict, self.handlers, self.uncaught = outer

    @contextmanager
    def standing_at(self, site: Site) -> Iterator[None]:
        outer, self.frame = self.frame, Frame(self.frame.module, site, None, self.frame)
        try:
            yield
        finally:
            self.frame = outer

    def site(self) -> Site:
        return tuple.__new__(Site, (self.frame.source, self.frame.node))

    def stack(self) -> Stack:
        sites = []
        frame: Frame | None = self.frame
        while frame is not None:
            if not frame.is_catalogue:
                sites.append(Site(frame.source, frame.node))
            frame = frame.caller
        return tuple(sites)

    def note_way_to(self, made: Site) -> None:
        if self.way:
            self.facts.ways[made] = self.way

    def note_way_outside_loops(self) -> None:
        """To the present statement or call. In a loop, one round may open or store what a later one sends."""
        if self.way and not self.frame.is_in_a_loop:
            self.note_way_to(self.site())

    def hit_limit(self, limit: str) -> Values:
        """Record that the analysis gives up here, and give the unknown value that results."""
        self.limits_hit += 1
        self.facts.limits.setdefault((limit, self.site()), self.stack())
        return (Unknown(reason=Reason.of(f"it is past {limit}")),)

    def table(self, slots: Slots, part: str) -> Table:
        """A table for an object that is being made."""
        if not self.importing:
            return self.heap.table(slots)
        outermost = self.frame
        while outermost.caller and (outermost.function or outermost.is_catalogue):
            outermost = outermost.caller
        return self.heap.table(slots, self.ordinals.number(Made(self.importing, self.frame.node, part, outermost.node)))

    def read(self, table: Table, key: Hashable) -> Values | None:
        if table.place and self.phase is Phase.WORKER:
            self.observer.read_global(table.place, key)
        return table.slots.get(key)

    def read_whole(self, *values: Value) -> None:
        """Code that is not followed looks at all of a container, and of those inside it."""
        if self.phase is not Phase.WORKER:
            return
        pending, seen = list(values), set()
        while pending:
            if isinstance(value := pending.pop(), Instance) and value.items and value not in seen:
                seen.add(value)
                pending += chain(*value.items.slots.values())
                if value.items.place:
                    self.observer.read_global(value.items.place, REST)

    def store(self, table: Table, key: Hashable, values: Values | None) -> None:
        """A write that the program itself makes, to anything but a local variable."""
        if table.place:
            self.written_tables[table.place] = table
            self.observer.wrote_global(table.place, key, values or (), table.slots.get(key, ()))
        self.heap.write(table, key, values)
        site = table.stored_at[key] = self.site()
        if self.is_precise and values and type(values[0]) not in SIMPLE:  # Another arm may store something else.
            self.stores[table, key, values[0]] = site

    def step(self) -> None:
        budget = self.budget
        self.all_steps += 1
        budget.left -= 1
        budget.own_steps += self.frame.module is self.main

    def branch(self, arms: Sequence[Callable[[], Values | None]]) -> Values:
        """Run each arm from the present state, and go on from all those that come to their end."""
        junction = Junction(self)
        self.nesting += 1
        try:
            for arm in arms:
                effects = len(self.facts.effects)
                try:
                    result = arm() or ()
                    if arm is arms[-1] and not junction.results:
                        return result  # The only path left, as after `if ...: raise`.
                    junction.arrive(result)
                except Exit:
                    del self.facts.effects[effects:]  # A parent that has gone this way starts no workers.
                except DeadEnd:
                    pass
                self.heap.undo(junction.mark)
        finally:
            self.nesting -= 1
        return junction.meet()

    def outlast(self, action: Callable[[], Values]) -> Values:
        """Its result. If it never returns, go on with nothing from where it began."""
        try:
            return self.branch([action])
        except DeadEnd:
            return ()

    def throw(self, *class_names: str) -> NoReturn:
        """Raise an exception, given the names of its class and of that class's bases."""
        lineage = _lineage(class_names)
        for handler in reversed(self.handlers):
            if (self.strict or handler.frame is self.frame) and handler.catches & lineage:
                (handler.junction.jump if handler.frame is self.frame else handler.junction.abandon)()
        self.uncaught = class_names[0]
        raise Exit if self.uncaught in EXITS else DeadEnd

    def refuse_if_tried(self, values: Values, is_refused: Callable[[Value], object]) -> None:
        """Code asks what kind of value it has by trying something on it, and catching the `TypeError`."""
        if self.handlers and self.handlers[-1].frame is self.frame and "TypeError" in self.handlers[-1].catches:
            if values and all(map(is_refused, values)):
                self.throw("TypeError")

    def would_catch(self, class_name: str) -> bool:
        lineage = _lineage((class_name,))
        return any(handler.catches & lineage and not handler.raises_again for handler in self.handlers)

    def missing(self, class_name: str) -> Values:
        """The outcome of asking for an attribute or key that was not seen to be set."""
        if self.strict:
            self.throw(class_name)
        return ANYTHING


def _lineage(class_names: tuple[str, ...]) -> set[str]:
    classes = (getattr(builtins, name, Exception) for name in class_names)
    return {*class_names, *(base.__name__ for cls in classes for base in getattr(cls, "__mro__", ()))}
