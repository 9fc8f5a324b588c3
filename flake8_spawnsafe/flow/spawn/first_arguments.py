"""A singleton that a getter or a `__new__` makes from the first call's arguments, which a worker may not repeat."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from typing import NamedTuple

from ...index import idioms
from .. import assumptions
from ..facts import Site, StaleRead
from ..python import attributes, classes
from ..state.alternatives import constants, skips_in
from ..state.frames import Frame
from ..state.machine import Machine, Phase
from ..state.places import Globals, Made, Member, Place
from ..state.values import NONE, REST, Class, Const, Function, Instance, Note, Slots, Value, Values
from .boundaries import Delivery
from .global_writes import GlobalWrites


class _Original(NamedTuple):
    """A singleton of the parent's."""

    maker: str
    call: Site
    attrs: Slots
    """As its construction has left them."""


class FirstArguments:
    def __init__(self, vm: Machine, writes: GlobalWrites) -> None:
        self._vm = vm
        self._writes = writes
        self._originals: dict[Value, _Original] = {}
        self._under_construction: tuple[Instance, Frame] | None = None
        """With the frame that has called its maker."""
        self._delivery: Delivery | None = None
        self._remade: dict[Place, tuple[Instance, _Original]] = {}
        """By where each is kept: what the present worker has made without arguments, and the parent's."""
        self.stale_reads: dict[Site, StaleRead] = {}

    def watch(self, delivery: Delivery) -> None:
        self._delivery, self._remade, self.stale_reads = delivery, {}, {}

    def record_making(self, kept: Member, values: Values) -> None:
        """The running function is about to store an object in a global that has none."""
        frame, singleton = self._vm.frame, next(iter(values), None)
        if self._vm.importing or not _is_of_a_module_or_class(kept.owner):
            return
        if isinstance(singleton, Instance) and frame.function and frame.caller and frame.arguments:
            given = frame.arguments.with_positional(frame.arguments.positional[frame.function.has_a_receiver :])
            has_arguments = any(each and each != NONE for each in given.all())
            if self._vm.phase is Phase.WORKER and not has_arguments:
                self._record_remaking(kept, singleton)
            elif self._vm.phase is not Phase.WORKER and has_arguments and _stores_what_it_makes(frame):
                self._record_original(singleton, frame.function, frame.caller)

    def record_return(self, frame: Frame) -> None:
        """From the maker, or from the `__init__` that follows it."""
        if self._under_construction:
            singleton, caller = self._under_construction
            original = self._originals[singleton]
            if frame.caller is caller and caller.node is original.call.node:
                original.attrs.update(singleton.attrs.slots)
                self._vm.observer.required(singleton.note(Note.SKIPPED_CALLS) if self._vm.in_script else ())

    def record_read(self, place: Place, key: Hashable) -> None:
        vm = self._vm
        if place not in self._remade or not self._delivery or vm.phase is not Phase.WORKER:
            return
        own, original = self._remade[place]
        if REST in own.attrs.slots or own.notes or _is_constructing(vm.frame, own):
            return
        of_class = attributes.defined_in(own.mro, str(key))
        in_parent = original.attrs.get(key) or of_class or original.attrs.get(REST, ())
        if _differ(in_parent, own.attrs.slots.get(key, of_class)) and not _has_a_fallback(vm.frame, str(key)):
            boundary, name = self._delivery.boundary, f"{original.maker}(...)"
            stale_read = StaleRead(boundary, name, original.call, vm.site(), True, holds="singleton")
            self.stale_reads.setdefault(original.call, stale_read)

    def _record_original(self, singleton: Instance, maker: Function, caller: Frame) -> None:
        vm, cls = self._vm, singleton.cls
        if not isinstance(cls, Class) or classes.is_singleton(vm, cls):
            return
        # Python calls `__init__` only if `__new__` has given an object of its own class.
        members = attributes.in_bases(vm, cls.mro, "__init__") if any(each in cls.mro for each in maker.owner) else ()
        if assumptions.losses.keeps_its_arguments(maker, [each for each in members if isinstance(each, Function)]):
            name, call = maker.qualname.removesuffix(".__new__"), Site(caller.source, caller.node)
            self._originals[singleton] = _Original(name, call, dict(singleton.attrs.slots))
            self._under_construction = singleton, caller

    def _record_remaking(self, kept: Member, singleton: Instance) -> None:
        """A worker that has emptied the global itself would make a new one under fork too."""
        slot = kept.owner, kept.name
        if self._delivery and slot not in self._writes.by_worker:
            inherited = (value for write in self._delivery.parent.writes.get(slot, ()) for value in write.values)
            for original in filter(None, map(self._originals.get, inherited)):
                self._remade[kept] = singleton, original


def _is_of_a_module_or_class(place: Place) -> bool:
    return isinstance(place, Globals) or (isinstance(place, Made) and isinstance(place.statement, ast.ClassDef))


def _stores_what_it_makes(frame: Frame) -> bool:
    """A setter stores what it is given."""
    return bool(frame.function and idioms.callee_behind(getattr(frame.node, "value", None), frame.function.node))


def _has_a_fallback(frame: Frame, attribute: str) -> bool:
    return frame.function is not None and attribute in idioms.tested_in(frame.function.node)


def _is_constructing(frame: Frame, own: Instance) -> bool:
    constructors = (each for each in frame.with_callers() if each.qualname.endswith((".__new__", ".__init__")))
    return any(owner in own.mro for each in constructors for owner in each.owner)


def _differ(in_parent: Values, in_worker: Values) -> bool:
    """The worker is seen to have a constant or nothing, and the parent something else. A flag may mark the parent."""
    if not in_parent or (in_worker and not constants(in_worker)):
        return False
    is_a_flag = any(isinstance(value, Const) and value.type is bool for value in in_parent)
    return not (is_a_flag or skips_in(in_parent)) and set(in_parent).isdisjoint(in_worker)
