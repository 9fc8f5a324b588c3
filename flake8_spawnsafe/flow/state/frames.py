"""Frames, and the junctions at which the paths through one meet again."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from ...index.questions import functions_around
from ..facts import Site
from ..logic.paths import Path, meeting
from .alternatives import union
from .arguments import Arguments
from .heap import Changes
from .tracked import Tracked
from .values import Class, Function, Module, Scope, Values

if TYPE_CHECKING:
    from .machine import Machine


class DeadEnd(Exception):
    """This path goes no further here: it returned, raised or left a loop."""


class Exit(DeadEnd):
    """The program ends here, or the test does."""


SKIPPED = "SkipTest"
EXITS = ("SystemExit", SKIPPED)
"""The exceptions that end it, by name."""


class Junction:
    """A point at which paths meet again: the end of a call or a loop, or the start of a handler."""

    __slots__ = ("cleanups", "current", "mark", "nesting", "paths", "results", "taken", "vm")

    def __init__(self, vm: Machine) -> None:
        self.vm = vm
        self.mark = vm.heap.mark()
        self.nesting = vm.nesting
        self.cleanups = len(vm.frame.cleanups)
        self.paths: list[Changes] = []
        self.results: list[Values] = []
        self.taken: list[Path] = []
        """What each path had learnt, in the order of the results."""
        self.current: int | None = None
        """Which of the paths is the heap as it stands, which saves copying it in the common case."""

    def arrive(self, result: Values = ()) -> None:
        if self.vm.nesting == self.nesting:
            self.current = len(self.results)
        else:
            self.paths.append(self.vm.heap.changes(self.mark))
        self.results.append(result)
        self.taken.append(self.vm.heap.path)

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
        self.vm.uncaught = ""
        raise DeadEnd

    def meet(self) -> Values:
        """Go on from all the paths that have arrived."""
        if not self.results:
            raise DeadEnd
        heap = self.vm.heap
        shared, ways = meeting(self.taken) if self.vm.is_precise else (heap.path, None)
        if self.paths:
            if self.current is not None:
                self.paths.insert(self.current, heap.changes(self.mark))
            heap.undo(self.mark)
            heap.join(self.mark, self.paths, ways)
        heap.path = shared
        result = union(*self.results) if any(self.results) else ()
        return Tracked.merged(result, self.results, ways) if ways and result else result


class Handler(NamedTuple):
    catches: frozenset[str]
    junction: Junction
    frame: Frame
    raises_again: bool = False


class Loop(NamedTuple):
    statement: ast.For | ast.AsyncFor | ast.While
    end: Junction
    next_round: Junction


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
        self.platform_tested: bool = caller.platform_tested if caller else False
        self.was_platform_tested = False
        """Before the last test."""
        self.follows_all: bool = caller.follows_all if caller else True
        """Otherwise calls into other files are followed on demand."""
        self.is_decorating: bool = caller.is_decorating if caller else False
        """It follows all calls only for the sake of a function's decorator."""
        self.is_detour = False
        """It is in another file, and is not known to start workers."""
        self.is_needed = False
        """It makes or changes a value that is known to get to a boundary."""
        self.top_level: list[ast.stmt] | None = None
        self.function: Function | None = None
        self.arguments: Arguments | None = None
        self.qualname = ""
        self.owner: list[Class] = []
        self.private = ""
        self.is_class_body = False
        self.is_catalogue = False
        """It evaluates an expression of the catalogue, on behalf of the caller's current node."""
        self.is_captured = False
        self.loop: Loop | None = None
        self.cleanups: tuple[Callable[[], object], ...] = ()
        self.assumed: dict[str, bool] = {}
        """Undecided tests by their spelling, and which way the current path took them. They need no terms."""
        self.passed_test: ast.expr | None = None
        """The innermost undecided test or its opposite, whichever holds here. Outside any, an early return's."""
        self.callees: Values = ()
        """While it makes a call that may mean any of several, those."""
        self.last_test: Values = ()
        self.open_tests: Values = ()
        """What the undecided tests gave that enclose the current statement."""
        self.earlier_tests: Values = ()
        """The same for all that a guess has decided so far, and during an import for all that were undecided."""
        self.evaluated: dict[ast.expr, Values] = {}
        """In a precise run, what each expression gave last."""
        self.splits = 0
        self.rounds = 1
        """How often the loops that are under way run the current statement."""
        self.yielded: list[Values] = []
        self.stops_at_yield = False

    def with_callers(self) -> Iterator[Frame]:
        """Innermost first."""
        frame: Frame | None = self
        while frame is not None:
            yield frame
            frame = frame.caller

    @property
    def tests_on_the_way(self) -> Values:
        """The skipped calls behind these may decide against getting here: a main guard in a helper, for one."""
        return tuple(value for frame in self.with_callers() for value in frame.open_tests + frame.earlier_tests)

    @property
    def is_in_a_loop(self) -> bool:
        """Its own, or a caller's."""
        return any(frame.loop for frame in self.with_callers())

    def has_begun_a_loop_since(self, made: Site) -> bool:
        """A loop around the call that has made an object makes another in each round, and does not count."""
        for frame in self.with_callers():
            if frame.loop or (frame.function and frame.function.node in functions_around(*made)):
                return frame.loop is not None
        return False

    @property
    def is_recursive(self) -> bool:
        return sum(frame.function is self.function for frame in self.with_callers()) > 1 and bool(self.function)

    @property
    def is_in_a_test(self) -> bool:
        return any(frame.qualname.rpartition(".")[2].startswith("test") for frame in self.with_callers())

    @property
    def is_on_every_path(self) -> bool:
        """No path has returned from it yet, and it is in no comprehension, which may be empty."""
        return self.scope is self.function_scope and not self.has_returned_early

    @property
    def has_returned_early(self) -> bool:
        """On some other path."""
        return self.function is not None and bool(self.returns.results)

    @property
    def function_scope(self) -> Scope | None:
        """The scope outside any comprehensions that are under way."""
        scope = self.scope
        while scope is not None and scope.is_comprehension:
            scope = scope.parent
        return scope
