"""The interpreter's state and its control flow: frames, branches, and the ways out of a block."""

from __future__ import annotations

import builtins
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from .. import limits
from ..project.imports import ModuleFile
from ..project.sources import Source
from ..project.survey import Survey
from ..settings import Version
from .facts import Facts, Site, Stack
from .heap import Changes, Heap
from .values import (
    ANYTHING,
    Class,
    Function,
    Instance,
    Module,
    Scope,
    Slots,
    Table,
    Unknown,
    Value,
    Values,
    Write,
    union,
)

if TYPE_CHECKING:
    import ast

    from .workers import Delivery


_WHO_AM_I = ("__main__", "__mp_main__", "_process(", "_start_method", "environ")


class DeadEnd(Exception):
    """This path goes no further here: it returned, raised or left a loop."""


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


class Junction:
    """A point at which paths meet again: the end of a call or a loop, or the start of a handler."""

    __slots__ = ("cleanups", "current", "mark", "nesting", "paths", "results", "vm")

    def __init__(self, vm: Machine) -> None:
        self.vm = vm
        self.mark = vm.heap.mark()
        self.nesting = vm.nesting
        self.cleanups = len(vm.frame.cleanups)
        self.paths: list[Changes] = []
        self.results: list[Values] = []
        self.current = False
        """The heap as it stands is one of the paths, which saves copying it in the common case."""

    def arrive(self, result: Values = ()) -> None:
        self.results.append(result)
        if self.vm.nesting == self.nesting:
            self.current = True
        else:
            self.paths.append(self.vm.heap.changes(self.mark))

    def jump(self, result: Values = ()) -> NoReturn:
        """Leave for here from inside the frame, through its `finally` blocks and context managers."""
        frame = self.vm.frame
        pending = frame.cleanups
        try:
            while len(frame.cleanups) > self.cleanups:
                cleanup, frame.cleanups = frame.cleanups[-1], frame.cleanups[:-1]
                cleanup()
        finally:
            frame.cleanups = pending
        self.abandon(result)

    def abandon(self, result: Values = ()) -> NoReturn:
        self.arrive(result)
        raise DeadEnd

    def meet(self) -> Values:
        """Go on from all the paths that have arrived."""
        if not self.results:
            raise DeadEnd
        if self.paths:
            heap = self.vm.heap
            if self.current:
                self.paths.append(heap.changes(self.mark))
            heap.undo(self.mark)
            heap.join(self.mark, self.paths)
        return union(*self.results)


class Handler(NamedTuple):
    catches: frozenset[str]
    junction: Junction
    frame: Frame


class Frame:
    """A running module body, class body or call."""

    returns: Junction

    def __init__(self, module: Module, site: Site, scope: Scope | None, caller: Frame | None) -> None:
        self.module = module
        self.source = site.source
        self.node = site.node
        """The statement or call that is being run."""
        self.scope = scope
        """None at module level."""
        self.caller = caller
        self.depth: int = caller.depth + 1 if caller else 0
        self.deadline: float = caller.deadline if caller else float("inf")
        """The step after which this frame follows no more calls."""
        self.platform_tested: bool = caller.platform_tested if caller else False
        self.follows_all: bool = caller.follows_all if caller else True
        """Otherwise calls into other files are followed on demand."""
        self.is_needed = False
        """It makes or changes a value that is known to get to a boundary."""
        self.top_level: list[ast.stmt] | None = None
        self.function: Function | None = None
        self.qualname = ""
        self.owner: list[Class] = []
        self.private = ""
        self.is_class_body = False
        self.is_catalogue = False
        """It evaluates an expression of the catalogue, on behalf of the caller's current node."""
        self.is_captured = False
        self.loop: tuple[Junction, Junction] | None = None
        """Where `break` and `continue` lead."""
        self.cleanups: tuple[Callable[[], object], ...] = ()
        self.assumed: dict[str, bool] = {}
        """Tests that were undecided, and which way the current path took them."""
        self.splits = 0
        self.rounds = 1
        """How often the loops that are under way run the current statement."""
        self.yielded: list[Values] = []
        self.stops_at_yield = False

    @property
    def function_scope(self) -> Scope | None:
        """The scope outside any comprehensions that are under way."""
        scope = self.scope
        while scope is not None and scope.is_comprehension:
            scope = scope.parent
        return scope


class Machine:
    """One abstract Python, in which one checked file is run."""

    def __init__(self, survey: Survey, facts: Facts, oldest_python: Version) -> None:
        self.project, self.gate, self.side_effects = survey
        self.catalog = self.project.catalog
        self.facts = facts
        self.oldest_python = oldest_python
        self.heap = Heap()
        self.phase = Phase.SCRIPT
        self.in_script = True
        self.modules: dict[Hashable, Module] = {}
        self.imported: dict[tuple[str, Source], Values] = {}
        source = facts.source
        self.main = Module("__main__", ModuleFile(source.path, ()), source, self.heap.table({}, "__main__"))
        self.main.is_main = True
        self.child_does_the_same = not any(word in source.text for word in _WHO_AM_I)
        """Nothing in the file tells a parent from a child, so one run stands for both."""
        self.frame: Frame
        self.process = self.heap.table({})
        """State that libraries keep for the whole process."""
        self.script_start_method: Values | None = None
        self.environment: dict[str, Values] = {}
        """The variables that the parent sets. No branch undoes this."""
        self.set_from_environment: set[Hashable] = set()
        """The slots that importing fills from the environment, through which the parent can hand a change on."""
        self.reducers: set[Site | Value] = set()
        """The classes that are registered with `copyreg`."""
        self.libraries_used: set[str] = set()

        self.nesting = 0
        self.undecided = 0
        """How many tests that may go either way enclose the current statement."""
        self.handlers: list[Handler] = []
        self.strict = False
        """Missing attributes and keys raise, as in Python; otherwise they are unknown, since much goes unseen."""
        self.escaped = ""
        """The last exception that nothing caught."""
        self.expecting_errors = 0

        self.steps = 0
        self.own_steps = 0
        self.step_budget = limits.STEPS + limits.STEPS_PER_LINE * source.text.count("\n")

        self.importing: ast.stmt | None = None
        """The module-level statement that is running, unless it is under the main guard."""
        self.lazy_imports = 0
        self.lazy_statements: dict[ast.stmt, Source] = {}
        self.following: set[Hashable] = set()
        """The imported names that are being looked up."""
        self.imports_have_run = False
        self.ledger = self.heap.table({})
        """The parent's last writes to state that importing made, by place and key."""
        self.import_ledger: Slots = {}
        """The writes that a child makes as it imports."""
        self.reads: dict[tuple[Hashable, Hashable], Site] = {}
        self.worker_writes: set[tuple[Hashable, Hashable]] = set()
        self.per_process_uses: dict[tuple[bool, Site], tuple[str, str, Site]] = {}
        """By whether a worker used it and where it was made: what it is, its name, and where it was used."""
        self.has_varying_values = False
        self.temporary_paths: set[Site] = set()

        self.reached: dict[ast.AST, None] = {}
        self.defined: list[Function | Class] = []
        """What the checked file has defined, for the entries to work through."""
        self.made: dict[Class, Instance] = {}
        """The last object of each of the checked file's classes."""
        self.handed_over: set[Site] = set()
        """The classes whose instances the file is seen to use, with workers or without."""
        self.used_in_parent: set[Instance] = set()
        self.deliveries: dict[Hashable, Delivery] = {}
        self.ledgers: dict[Instance, Slots] = {}
        """The ledger as it stood when each object's workers started."""
        self.with_workers: dict[Instance, bool] = {}
        """The objects that may have workers, and whether each is a loader."""
        self.needed: set[ast.AST] = set()
        self.skipped_at_import: set[ast.AST] = set()
        self.hot_names: set[str] = set()
        """Of the methods and attributes that lead to workers."""
        self.carriers: dict[str, set[ast.AST]] = {}
        """By the name of a hot method, the skipped functions that may have made an object that has it."""
        self.fruitless_calls: Counter[ast.AST] = Counter()
        self.boundary_events = 0
        self.hot_classes: dict[Class, int] = {}
        self.has_unshared_objects = False
        self.process_starts = 0
        self.repeating = False
        self.searched_files = 0
        self.empty_registries: dict[Hashable, tuple[Source, Site]] = {}
        """By place: the file that makes each, and where the worker looked into it."""
        self.searched_registries: set[Source] = set()

    @property
    def in_test(self) -> bool:
        return not self.in_script and self.facts.source.is_test

    @property
    def is_repeated_by_workers(self) -> bool:
        if self.phase is Phase.SCRIPT and self.child_does_the_same:
            return True
        return self.phase is Phase.REIMPORT or self.lazy_imports > 0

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
            self.set_from_environment.add((table.place, key))
        if table.place:
            self.note_write(table.place, key, values or ())

    def note_read(self, place: Hashable, key: Hashable) -> None:
        if self.phase is Phase.WORKER and not self.lazy_imports:
            self.reads.setdefault((place, key), self.site())

    def note_write(self, place: Hashable, key: Hashable, values: Values) -> None:
        slot, write = (place, key), Write(self.site(), values)
        if self.is_repeated_by_workers:
            self.import_ledger[slot] = (*self.import_ledger.get(slot, ())[-limits.CONSTANTS :], write)
        elif self.phase is Phase.WORKER:
            self.worker_writes.add(slot)
        else:  # A statement that stands at the top level itself is run by the child too.
            self.heap.write(self.ledger, slot, None if self.importing is self.frame.node else (write,))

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
                handler.junction.arrive()
                self.escaped = ""
                raise DeadEnd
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
