"""A call that was followed before, with arguments of the same shape, could only repeat its findings."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable
from itertools import chain
from typing import NamedTuple

from ... import limits
from ...index.gate import WORKERS
from ..spawn import start_methods
from ..spawn.boundaries import Boundaries
from ..spawn.global_writes import GlobalWrites
from ..state.arguments import Arguments
from ..state.frames import Frame
from ..state.heap import Mark
from ..state.machine import Machine, Phase
from ..state.places import Slot
from ..state.values import (
    UNKNOWN,
    Class,
    Const,
    Function,
    Instance,
    Library,
    Marker,
    Method,
    Note,
    Unknown,
    Value,
    Values,
    Write,
    is_suspect,
    parts_of,
    union,
)
from .leads import Leads


class Outcome(NamedTuple):
    result: Values
    """Empty unless it is all that the call left behind. Otherwise a repeat is treated as any skipped call is."""
    writes: dict[Slot, list[Write]]
    """The globals that it left set."""
    events: int


class _Start(NamedTuple):
    outline: Hashable
    """The shape of the arguments themselves, which decides whether the call comes to any workers."""
    detail: Hashable
    """That of what they hold too, which decides what it finds there."""
    mark: Mark
    steps_left: int
    events: int


class Repeats:
    def __init__(self, vm: Machine, leads: Leads, writes: GlobalWrites, boundaries: Boundaries) -> None:
        self._vm = vm
        self._leads = leads
        self._writes = writes
        self._boundaries = boundaries
        self.done: dict[Hashable, Outcome] = {}
        self._costly: set[ast.AST] = set()
        self._eventful: set[ast.AST] = set()
        self._under_way: dict[Frame, _Start] = {}
        self._shapes: tuple[Hashable, Hashable] = None, None
        """Of the call that was last looked for."""

    def find(self, function: Function, arguments: Arguments) -> Outcome | None:
        """Call it before `begin`."""
        vm, self._shapes = self._vm, (None, None)
        if (
            vm.strict
            or vm.heap.cautious
            or vm.importing
            or vm.expecting_errors
            or vm.repeating
            or vm.phase is Phase.WORKER
        ):
            return None
        is_eventful = function.node in self._eventful or self._leads.relevance_of(function) & WORKERS
        is_long = (function.node.end_lineno or 0) - function.node.lineno >= limits.REPEATED_STEPS
        if not (is_eventful or is_long or function.node in self._costly):
            return None
        context = function.node, self._writes.fingerprint(), start_methods.chosen(vm), tuple(arguments.keywords)
        given = [*arguments.all(), *function.captured().values()]
        outline = context, tuple(_shape(values, 1, is_exact=False) for values in given)
        if outline in self.done:
            return self.done[outline]
        detail = (
            (True, context, tuple(_shape(values, limits.SHAPE_DEPTH, True) for values in given))
            if is_eventful
            else None
        )
        self._shapes = outline, detail
        return self.done.get(detail)

    def begin(self, frame: Frame) -> None:
        vm = self._vm
        self._under_way[frame] = _Start(*self._shapes, vm.heap.mark(), vm.budget.left, self._boundaries.events)

    def finish(self, frame: Frame, result: Values) -> None:
        start, budget = self._under_way.pop(frame), self._vm.budget
        if frame.function is None or start.steps_left - budget.left < limits.REPEATED_STEPS or budget.left <= 0:
            return
        is_eventful = self._boundaries.events > start.events
        (self._eventful if is_eventful else self._costly).add(frame.function.node)
        if (shape := start.detail if is_eventful else start.outline) is None:
            return
        changes = self._vm.heap.before(start.mark).items()
        stored = [table.slots.get(key, ()) for table, keys in changes for key in keys if not isinstance(key, Note)]
        # A skipped call that has made such a thing would be needed again, at the cost of a round.
        if not any(map(self._leads.is_lead, chain(result, *stored))) and not any(map(_is_made_by_the_project, result)):
            is_all = not stored and _is_data(result, depth=3)
            known = tuple(value if isinstance(value, Unknown) else UNKNOWN for value in result)
            self.done[shape] = Outcome(
                union(known) if is_all else (), self._writes.by_parent(), self._boundaries.events - start.events
            )


def _shape(values: Values, depth: int, is_exact: bool) -> Hashable:
    return tuple([value if type(value) is Const else _shape_of(value, depth, is_exact) for value in values])


def _shape_of(value: Value, depth: int, is_exact: bool) -> Hashable:
    """If `is_exact`, equal only for values that give the same findings. Where a hazard was made is a part of those."""
    if isinstance(value, Function | Class):
        return value.site
    if isinstance(value, Method):
        return _shape((value.function, value.receiver), depth, is_exact)
    if isinstance(value, Unknown) and not is_exact:
        return value.truth
    if not isinstance(value, Instance):
        return value
    if value.built or (is_exact and (value.hazard or not depth)):
        return value
    cls = _shape_of(value.cls, depth, is_exact)
    if not depth:
        return cls, is_suspect(value, depth=1)
    slots = chain(value.attrs.slots.items(), value.items.slots.items() if value.items else ())
    parts = tuple([(key, _shape(values, depth - 1, is_exact)) for key, values in slots])
    return cls, parts, is_exact and value.note(Note.SKIPPED_CALLS)


def _is_made_by_the_project(value: Value) -> bool:
    return isinstance(value.cls if isinstance(value, Instance) else value, Function | Class | Method) or is_suspect(
        value
    )


def _is_data(values: Iterable[Value], depth: int) -> bool:
    """Whether they are unknown, or built-in containers of what is unknown or constant."""
    for value in values:
        is_container = (
            isinstance(value, Instance) and value.items and not value.entry and isinstance(value.cls, Library)
        )
        parts = (
            (part for part in parts_of(value) if not isinstance(part, Const | Marker))
            if isinstance(value, Instance)
            else ()
        )
        if not (isinstance(value, Unknown) or (is_container and depth and _is_data(parts, depth - 1))):
            return False
    return True
