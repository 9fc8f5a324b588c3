"""A singleton that a getter or a `__new__` makes from the first call's arguments, which a worker may not repeat."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from .. import assumptions
from ..facts import Site, StaleRead
from ..python import attributes, classes
from ..state.alternatives import constants, skips_in
from ..state.frames import Frame
from ..state.machine import Machine, Phase
from ..state.places import Member, Place
from ..state.values import NONE, REST, Class, Const, Function, Instance, Note, Slots, Value, Values
from .boundaries import Delivery
from .global_writes import GlobalWrites


class _Made(NamedTuple):
    """A singleton of the parent's."""

    maker: str
    call: Site
    attrs: Slots
    """As its construction has left them."""


class FirstArguments:
    def __init__(self, vm: Machine, writes: GlobalWrites) -> None:
        self._vm = vm
        self._writes = writes
        self._made: dict[Value, _Made] = {}
        self._under_construction: tuple[Instance, Frame] | None = None
        """With the frame that has called its maker."""
        self._delivery: Delivery | None = None
        self._bare: dict[Place, tuple[Instance, _Made]] = {}
        """By where each is kept: what the present worker has made without arguments, and its counterpart."""
        self.stale_reads: dict[Site, StaleRead] = {}

    def watch(self, delivery: Delivery) -> None:
        self._delivery, self._bare, self.stale_reads = delivery, {}, {}

    def record_making(self, kept: Member, values: Values) -> None:
        """The running function is about to store an object in a global that has none."""
        vm, frame, made = self._vm, self._vm.frame, next(iter(values), None)
        function, caller, arguments = frame.function, frame.caller, frame.arguments
        if not (isinstance(made, Instance) and isinstance(made.cls, Class) and function and caller and arguments):
            return
        given = arguments.with_positional(arguments.positional[function.has_a_receiver :])
        is_bare = all(values == NONE for values in given.all() if values)
        if vm.phase is Phase.WORKER and self._delivery:
            slot = kept.owner, kept.name
            inherited = () if slot in self._writes.by_worker else self._delivery.parent.writes.get(slot, ())
            for value in (value for write in inherited for value in write.values if is_bare and value in self._made):
                self._bare[kept] = made, self._made[value]
        elif not (is_bare or classes.is_singleton(vm, made.cls)) and _keeps_its_arguments(vm, function, made.cls):
            maker = function.qualname.removesuffix(".__new__")
            self._made[made] = _Made(maker, Site(caller.source, caller.node), dict(made.attrs.slots))
            self._under_construction = made, caller

    def record_return(self, frame: Frame) -> None:
        """From the maker, or from the `__init__` that follows it."""
        if self._under_construction:
            made, caller = self._under_construction
            if frame.caller is caller and caller.node is self._made[made].call.node:
                self._made[made].attrs.update(made.attrs.slots)
                self._vm.observer.required(made.note(Note.SKIPPED_CALLS) if self._vm.in_script else ())

    def record_read(self, place: Place, key: Hashable) -> None:
        if place in self._bare and self._delivery and self._vm.phase is Phase.WORKER:
            own, made = self._bare[place]
            is_set_up = REST in own.attrs.slots or own.notes or _is_constructing(self._vm.frame, own)
            is_of_the_class = attributes.in_bases(self._vm, own.mro, str(key))
            in_parent = made.attrs.get(key, () if is_of_the_class else made.attrs.get(REST, ()))
            if not is_set_up and _differ(in_parent, own.attrs.slots.get(key, ())):
                name, read = f"{made.maker}(...)", self._vm.site()
                stale_read = StaleRead(self._delivery.boundary, name, made.call, read, True, holds="singleton")
                self.stale_reads.setdefault(made.call, stale_read)


def _keeps_its_arguments(vm: Machine, maker: Function, cls: Class) -> bool:
    """Python calls `__init__` only if `__new__` has given an object of its own class."""
    is_own = any(owner in cls.mro for owner in maker.owner)
    constructors = attributes.in_bases(vm, cls.mro, "__init__") if is_own else ()
    return assumptions.losses.keeps_its_arguments(maker, [each for each in constructors if isinstance(each, Function)])


def _is_constructing(frame: Frame, own: Instance) -> bool:
    constructors = (each for each in frame.with_callers() if each.qualname.endswith((".__new__", ".__init__")))
    return any(owner in own.mro for each in constructors for owner in each.owner)


def _differ(in_parent: Values, in_worker: Values) -> bool:
    """The worker is seen to have a constant or nothing, and the parent something else. A flag may mark the parent."""
    if not in_parent or (in_worker and not constants(in_worker)):
        return False
    is_a_flag = any(isinstance(value, Const) and value.type is bool for value in in_parent)
    return not (is_a_flag or skips_in(in_parent)) and set(in_parent).isdisjoint(in_worker)
