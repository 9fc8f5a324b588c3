"""Attributes that a `__getstate__` leaves out, that nothing makes again, and that a worker is sure to use."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...catalog.schema import MEANT_FOR_WORKERS
from ...index.questions import attributes_assigned, functions_around
from .. import assumptions
from ..facts import Failure, Site
from ..pickle.dump import Part, Pickler
from ..python import classes
from ..state.alternatives import parts_of
from ..state.machine import Machine
from ..state.values import ABSENT, MISSING, NONE, REST, Class, Const, Instance, Library, Value, Values

_SUPPLY_ATTRIBUTES = frozenset({"__new__", "__getattr__", "__getattribute__"})
_FETCH_ITEMS = frozenset({"__iter__", "__getitem__", "__getitems__"})
"""A loader calls just one of them, and the analysis may call another."""


class Dropped(NamedTuple):
    holder: Instance
    name: str
    hook: Site
    """For a queue, whose own hook sends nothing that a subclass adds, where the attribute was set."""


def dropped_by(vm: Machine, pickled: Pickler) -> Iterator[Dropped]:
    """What a forked worker would have had, and neither the class nor its `__setstate__` is seen to supply."""
    for holder, part in pickled.parts.items():
        if isinstance(cls := holder.cls, Class) and (_has_plain_bases(vm, cls) if part.hook else _is_queue(holder)):
            members = {name for base in cls.mro if isinstance(base, Class) for name in base.attrs.slots}
            if members.isdisjoint(_SUPPLY_ATTRIBUTES) and len(members & _FETCH_ITEMS) < 2:
                restorers = (method for name, method in classes.methods_of(cls, True) if name == "__setstate__")
                supplied = members.union(*(attributes_assigned(*method.original.site) for method in restorers))
                for name in (name for name in _lacking(pickled, part) if name not in supplied):
                    yield Dropped(holder, name, part.hook or holder.attrs.stored_at.get(name, cls.site))


def _is_queue(instance: Instance) -> bool:
    return instance.entry is not None and instance.entry.per_process == "queue"


def _has_plain_bases(vm: Machine, cls: Class) -> bool:
    """Others, such as `torch.nn.Module`, keep and restore attributes in their own way."""
    others = (base for base in cls.mro if not isinstance(base, Class))
    entries = (vm.catalog.entry(base.name) if isinstance(base, Library) else None for base in others)
    return all(entry and entry.role in MEANT_FOR_WORKERS for entry in entries)


def _lacking(pickled: Pickler, part: Part) -> Iterator[str]:
    state = next((pickled.parts.get(value) for value in part.state if isinstance(value, Instance)), None)
    had, sent = part.attrs_before or {}, state.items if state else {}
    for name in dict.fromkeys((*had, *sent)):
        before, after = had.get(name, ABSENT), sent.get(name, ABSENT)
        is_emptied = after == NONE and NONE[0] not in before
        if isinstance(name, str) and (is_emptied or (after == ABSENT and MISSING not in before)):
            yield name


class Lookout:
    """Watches one worker."""

    def __init__(self, vm: Machine, dropped: list[Dropped]) -> None:
        self._vm = vm
        self._dropped = dropped
        self._missing: dict[tuple[Value, str], Dropped] = {}
        self._emptied: list[tuple[Const, Dropped]] = []
        self._uses: dict[Dropped, tuple[Site, bool]] = {}
        self._limits_hit, self._nesting = vm.limits_hit, vm.nesting
        self._handed_on: set[Value] = set()
        """To code that was not followed, and that may have set anything."""
        self.entered: set[ast.AST] = set()
        self.has_run_unknown_work = False

    def watch(self, copies: Mapping[Instance, Instance]) -> None:
        for each in (each._replace(holder=copies[each.holder]) for each in self._dropped if each.holder in copies):
            table = each.holder.attrs
            table.stored_at.pop(each.name, None)
            if each.name not in table.slots:
                self._missing[each.holder, each.name] = each
            elif table.slots[each.name] == NONE:
                # It equals any other None, and is known by its identity wherever the worker puts it.
                self._emptied.append((none := Const(None, type(None)), each))
                self._vm.heap.write(table, each.name, (none,))

    def record_escape(self, value: Value) -> None:
        pending = [value]
        for each in pending:
            if isinstance(each, Instance) and each not in self._handed_on:
                self._handed_on.add(each)
                pending += parts_of(each)

    def record_use(self, values: Values, name: str) -> None:
        if len(values) == 1 and not hasattr(None, name):
            emptied = next((each for none, each in self._emptied if none is values[0]), None)
            if (dropped := emptied or self._missing.get((values[0], name))) and self._is_certain(dropped):
                self._uses.setdefault(dropped, (self._vm.site(), bool(emptied)))

    def failures(self) -> Iterator[Failure]:
        for (holder, name, hook), (used, is_none) in self._uses.items():
            assert isinstance(holder.cls, Class)
            methods = (method.original for _, method in classes.methods_of(holder.cls))
            not_run = (method for method in methods if method.node not in self.entered)
            # Threads and coroutines are run where they are made, so another function's store may really come first.
            stores = filter(None, map(holder.attrs.stored_at.get, (name, REST)))
            is_stored = any(functions_around(*store) != functions_around(*used) for store in stores)
            if not (is_stored or assumptions.objects.is_made_again_by(not_run, name)):
                error = "" if is_none else f"AttributeError: {holder.class_name!r} object has no attribute {name!r}"
                problem = "None" if is_none else "not sent" if _is_queue(holder) else "missing"
                yield Failure("left-out", f"{holder.class_name}.{name}", hook, problem=problem, error=error, used=used)

    def _is_certain(self, dropped: Dropped) -> bool:
        """A test or a loop that cannot be decided may be the very one that keeps workers away from the attribute."""
        vm, holder = self._vm, dropped.holder
        if dropped.name in holder.attrs.stored_at or vm.would_catch("AttributeError"):
            return False
        if _is_queue(holder):  # Nobody has meant to drop it, so no test is there to avoid it.
            return True
        if self.has_run_unknown_work or vm.limits_hit > self._limits_hit or vm.nesting > self._nesting:
            return False
        if holder in self._handed_on or holder.notes or REST in holder.attrs.slots:
            return False
        return all(frame.is_catalogue or frame.is_on_every_path for frame in vm.frame.with_callers())
