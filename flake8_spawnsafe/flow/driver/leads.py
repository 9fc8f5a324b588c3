"""Which values lead to workers, and under which attribute names. The gate cannot see this: it knows only code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

from ...index.gate import DATASETS, GLOBALS, WORKERS
from ...index.questions import attributes_named, passed_on, uses_of_self
from ...syntax import unmangle
from ..python import classes
from ..spawn.boundaries import Boundaries
from ..state.alternatives import parts_of
from ..state.machine import Machine
from ..state.values import SIMPLE, Class, Descriptor, Function, Instance, Library, Method, Value, Values, layers_of

_NO_NAMES: set[str] = set()
_IMPLICIT = ("__call__", "__iter__", "__enter__", "__aenter__", "__next__")


class Leads:
    def __init__(self, vm: Machine, boundaries: Boundaries) -> None:
        self._vm = vm
        self._owners = boundaries.owners
        self._names: dict[Instance | Class, set[str]] = {}
        """For each object and class, the attributes that lead to workers: its own, and those of what it holds."""
        self._holding: dict[Instance | Class, set[str]] = {}
        """For each, the attributes in which it holds something that has such attributes."""
        self._own_methods: dict[tuple[Class, int], set[str]] = {}
        self._homes: dict[Instance, tuple[Instance | Class, str]] = {}
        """For a container, or a library's object, the attribute that it was last stored in."""
        self.global_names: set[str] = set()
        """Those of objects that any code may get at."""

    def relevance_of(self, definition: Function | Class) -> int:
        relevance = 0
        for layer in layers_of(definition):
            relevance |= self._vm.gate.of_node(*layer.site)
        return relevance

    def is_lead(self, value: Value) -> bool:
        """True for a pool, loader or context, for code that starts workers, and for whatever holds one of these."""
        return type(value) not in SIMPLE and (bool(self.names_of(value)) or self.is_direct(value))

    def is_direct(self, value: Value, depth: int = 2) -> bool:
        """True for a lead that may start workers although none of its names is asked for."""
        if type(value) in SIMPLE:
            return False
        if isinstance(value, Instance) and (value in self._owners or isinstance(value.cls, Library)):
            return value in self._owners or (depth > 0 and any(self.is_direct(v, depth - 1) for v in parts_of(value)))
        if isinstance(value, Instance | Class):
            return bool(value.entry and value.entry.workers) or not self.names_of(value).isdisjoint(_IMPLICIT)
        if isinstance(value, Function):
            if self.relevance_of(value) & WORKERS:
                return True
            captured = list(chain(*value.captured().values())) if depth else []
            if captured and self.is_asked_by(value, captured):
                return True
            return value.is_wrapper and any(self.is_direct(v, depth - 1) for v in captured)
        if isinstance(value, Method):
            return self.is_direct(value.function, depth) or unmangle(value.attribute) in self.names_of(value.receiver)
        if isinstance(value, Descriptor):
            return any(self.is_direct(function, depth) for function in value.getter)
        return isinstance(value, Library) and bool(self._vm.gate.of_library(value.name) & WORKERS)

    def is_mere_loader(self, value: Value) -> bool:
        """A callee is taken to iterate a loader. Only at import does it matter whether it really does."""
        return (
            isinstance(value, Instance)
            and value in self._owners
            and self._owners[value].loader
            and not self._vm.importing
        )

    def is_idle_loader(self, value: Value) -> bool:
        """True for a loader that has no workers, and for a subclass's object that only wraps such a one."""
        if not (isinstance(value, Instance) and value.is_loader):
            return False
        return self._owners.keys().isdisjoint((value, *parts_of(value)))

    def names_of(self, value: Value, depth: int = 1) -> set[str]:
        """The attributes that lead to workers from the value."""
        if isinstance(value, Class):
            return self._of_class(value)
        if not isinstance(value, Instance):
            return _NO_NAMES
        held = self._names.get(value, _NO_NAMES)
        if isinstance(value.cls, Library):
            return held.union(*(self.names_of(part, depth - 1) for part in parts_of(value))) if depth else held
        return (
            self._with_callers(value.cls, held | self._of_class(value.cls), self._holding.get(value, _NO_NAMES))
            if held
            else self._of_class(value.cls)
        )

    def is_asked_by(self, function: Function, given: Iterable[Value]) -> bool:
        """True if the function asks for an attribute that leads to workers from what it is given, or from a global."""
        names = self.global_names.union(*map(self.names_of, given))
        return bool(names) and not names.isdisjoint(attributes_named(*function.site))

    def record_store(self, owner: Instance | Class, name: str, values: Values) -> None:
        for value in values:
            if type(value) in SIMPLE:
                continue
            if isinstance(value, Instance) and (value.shape or value.role == "opaque"):
                self._homes[value] = owner, name
            inner, is_direct = self.names_of(value).difference(_IMPLICIT), self.is_direct(value)
            if inner or is_direct:
                names = self._names.setdefault(owner, set())
                names.update(inner, [unmangle(name)] if is_direct else ())
                self._holding.setdefault(owner, set()).add(unmangle(name))
                self.global_names.update(names if owner.attrs.place and isinstance(owner, Instance) else ())

    def record_item(self, container: Instance, values: Values) -> None:
        """Pools and bound methods only: to judge each function that a registry is given would cost too much."""
        chosen = (value for value in values if isinstance(value, Method) or value in self._owners)
        if container in self._homes and any(map(self.is_direct, chosen)):
            self.record_store(*self._homes[container], (container,))

    def record_default(self, values: Values) -> None:
        """A subcommand's function comes back from its parser, or any above that, and is then called."""
        if any(map(self.is_direct, values)):
            self.global_names.update(("parse_args", "parse_known_args"))

    def _of_class(self, cls: Class) -> set[str]:
        if cls not in self._names:
            names = self._names[cls] = set[str]()
            if self.relevance_of(cls) & ~(DATASETS | GLOBALS):
                if cls.entry and cls.entry.workers and not cls.entry.workers.loader:
                    names.update(name for name, method in cls.entry.methods.items() if method.starts or method.tasks)
                for name, values in _members(cls):
                    self.record_store(cls, name, values)
                names.update(self._with_callers(cls, names, self._holding.get(cls, _NO_NAMES)))
        return self._names[cls]

    def _with_callers(self, cls: Class, names: set[str], holding: set[str]) -> set[str]:
        """With the methods that use one of these names through `self`, or pass on an attribute that holds one."""
        key = cls, hash((frozenset(names), frozenset(holding)))
        if key not in self._own_methods:
            found = self._own_methods[key] = set(names)
            pending: dict[str, list[tuple[str, ...]]] = {}
            # An overridden method counts too: `super()` may call it.
            for name, method in classes.methods_of(cls, with_overridden=True):
                uses = pending.setdefault(unmangle(name), [])
                uses += asked_of_self(method)
                if (implicit := names.intersection(_IMPLICIT)) and "self" in passed_on(*method.original.site):
                    uses += ((each,) for each in implicit)
            while callers := [name for name, uses in pending.items() if _leads_on(uses, found, holding)]:
                found.update(name for name in callers if not name.endswith("__") or name in _IMPLICIT)
                pending = {name: uses for name, uses in pending.items() if name not in callers}
        return self._own_methods[key]


def asked_of_self(method: Function) -> list[tuple[str, ...]]:
    """By the method or by its decorator."""
    return [use for layer in method.layers for use in uses_of_self(*layer.site)]


def _leads_on(uses: list[tuple[str, ...]], names: set[str], holding: set[str]) -> bool:
    return any(use[0] in names or (use[0] in holding and (len(use) == 1 or not names.isdisjoint(use))) for use in uses)


def _members(cls: Class) -> Iterator[tuple[str, Values]]:
    tables = (base.attrs.slots for base in cls.mro if isinstance(base, Class))
    return ((str(name), values) for slots in tables for name, values in list(slots.items()))
