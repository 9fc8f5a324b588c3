"""Which values lead to workers, and under which attribute names. The gate cannot see this: it knows only code."""

from __future__ import annotations

from itertools import chain

from ...index.gate import DATASETS, GLOBALS, WORKERS
from ...index.questions import attributes_named, passed_on
from ...syntax import unmangle
from ..spawn.boundaries import Boundaries
from ..state.arguments import Arguments
from ..state.machine import Machine
from ..state.values import (
    Class,
    Const,
    Descriptor,
    Function,
    Instance,
    Library,
    Method,
    Unknown,
    Value,
    Values,
    parts_of,
)

_IMPLICIT = ("__call__", "__iter__", "__enter__", "__aenter__", "__next__")


class Leads:
    def __init__(self, vm: Machine, boundaries: Boundaries) -> None:
        self._vm = vm
        self._owners = boundaries.owners
        self.names: set[str] = set()
        """Of the methods and attributes that lead to workers. Code that asks for one of them may start some."""
        self._indirect_names: set[str] = set()
        """Of the attributes whose values have such attributes."""
        self._holders: set[Instance | Class] = set()
        """The objects and classes that have such an attribute."""
        self._start_unasked: set[Class] = set()
        """The classes whose special methods lead to workers."""
        self._studied: dict[Class, int] = {}
        """How many names were known when each class was last looked through."""

    def relevance_of(self, definition: Function | Class) -> int:
        return self._vm.gate.of_node(*definition.site)

    def is_lead(self, value: Value, depth: int = 2) -> bool:
        """True for a pool, loader or context, for code that starts workers, and for whatever holds one of these."""
        if isinstance(value, Const | Unknown):
            return False
        if isinstance(value, Instance):
            if value in self._owners or value in self._holders:
                return True
            if isinstance(value.cls, Class):
                return self.is_lead(value.cls, depth)
            return depth > 0 and any(self.is_lead(part, depth - 1) for part in parts_of(value))
        if isinstance(value, Class):
            self._study(value)
            return value in self._holders
        if isinstance(value, Function):
            captured = chain(*value.captured().values()) if depth and value.is_wrapper else ()
            return self.is_leading_code(value) or any(self.is_lead(inner, depth - 1) for inner in captured)
        if isinstance(value, Method):
            return self.is_lead(value.function)
        if isinstance(value, Descriptor):
            return any(map(self.is_lead, value.getter))
        return isinstance(value, Library) and bool(self._vm.gate.of_library(value.name) & WORKERS)

    def is_leading_code(self, function: Function, receivers: Values = ()) -> bool:
        """True if the function mentions what starts workers, or asks for an attribute that leads to them."""
        if self.relevance_of(function) & WORKERS:
            return True
        for receiver in receivers:
            cls = receiver.cls if isinstance(receiver, Instance) else receiver
            if isinstance(cls, Class):
                self._study(cls)
        asked = attributes_named(*function.site) if self.names else set()
        if not self.names.isdisjoint(asked):
            return True
        held = self._indirect_names & asked
        return bool(held) and not held.isdisjoint(passed_on(*function.site))

    def is_on_the_way(self, function: Function, arguments: Arguments) -> bool:
        """True if the function's own code starts workers, or it is given something that does so when it is used."""
        return bool(self.relevance_of(function) & WORKERS) or any(map(self.is_direct, chain(*arguments.all())))

    def is_direct(self, value: Value) -> bool:
        """True for a lead that may start workers although no attribute in `names` is asked of it."""
        if not isinstance(value, Instance | Class):
            return not isinstance(value, Const | Unknown) and self.is_lead(value)
        cls = value.cls if isinstance(value, Instance) else value
        if isinstance(cls, Class):
            return value in self._owners or (self.is_lead(cls) and cls in self._start_unasked)
        return isinstance(value, Instance) and (value in self._owners or self.is_lead(value, 1))

    def record_store(self, owner: Instance | Class, name: str, values: Values) -> None:
        for value in values:
            if not isinstance(value, Const | Unknown) and self.is_lead(value):
                self._holders.add(owner)
                (self.names if self.is_direct(value) else self._indirect_names).add(unmangle(name))

    def _study(self, cls: Class) -> None:
        """Learn which of the class's members lead to workers, by themselves or through others."""
        if self._studied.get(cls) == len(self.names):
            return
        self._studied[cls] = len(self.names)
        if cls.entry and cls.entry.workers:
            self._holders.add(cls)
            self._start_unasked.add(cls)
        if not (self.names or self.relevance_of(cls) & ~(DATASETS | GLOBALS)):
            return
        pending = [
            (str(name), values)
            for base in cls.mro
            if isinstance(base, Class)
            for name, values in base.attrs.slots.items()
        ]
        while found := [member for member in pending if any(self.is_lead(value, 1) for value in member[1])]:
            self._holders.add(cls)
            self._start_unasked.update(cls for name, _ in found if name in _IMPLICIT)
            self.names.update(unmangle(name) for name, _ in found if not name.endswith("__"))
            self._studied[cls] = len(self.names)
            pending = [member for member in pending if member not in found]
