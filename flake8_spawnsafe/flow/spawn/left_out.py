"""Attributes that a `__getstate__` leaves out, that nothing makes again, and that a worker then uses."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...index.questions import attributes_assigned
from .. import assumptions
from ..facts import Failure, Site
from ..pickle import rebuilding
from ..pickle.dump import Part, Pickler
from ..python import attributes, classes
from ..state.machine import Machine
from ..state.values import ABSENT, MISSING, NONE, REST, Class, Const, Instance, Value, Values


class Dropped(NamedTuple):
    holder: Instance
    name: str
    hook: Site


def dropped_by(vm: Machine, pickled: Pickler) -> Iterator[Dropped]:
    """What a forked worker would have had, and no `__setstate__` is seen to assign."""
    for holder, part in pickled.parts.items():
        if part.hook and isinstance(holder.cls, Class) and rebuilding.has_plain_bases(vm, holder.cls):
            restorers = (method for name, method in classes.methods_of(holder.cls, True) if name == "__setstate__")
            restored = {name for method in restorers for name in attributes_assigned(*method.site)}
            yield from (Dropped(holder, name, part.hook) for name in _lacking(pickled, part) if name not in restored)


def _lacking(pickled: Pickler, part: Part) -> Iterator[str]:
    state = next((pickled.parts.get(value) for value in part.state if isinstance(value, Instance)), None)
    had, sent = part.attrs_before or {}, state.items if state else {}
    for name in dict.fromkeys((*had, *sent)):
        before, after = had.get(name, ABSENT), sent.get(name, ABSENT)
        is_emptied = after == NONE and NONE[0] not in before
        if isinstance(name, str) and (is_emptied or (after == ABSENT and MISSING not in before)):
            yield name


class LeftOut:
    """Watches one worker."""

    def __init__(self, vm: Machine, dropped: list[Dropped]) -> None:
        self._vm = vm
        self._dropped = dropped
        self._missing: dict[tuple[Value, str], Dropped] = {}
        self._emptied: list[tuple[Const, Dropped]] = []
        self._uses: dict[Dropped, tuple[Site, bool]] = {}
        self._limits_hit = vm.limits_hit
        self.entered: set[ast.AST] = set()
        self.handed_on: set[Value] = set()
        """To code that was not followed, and that may have set anything."""

    def watch(self, copies: Mapping[Instance, Instance]) -> None:
        for each in (each._replace(holder=copies[each.holder]) for each in self._dropped if each.holder in copies):
            self._missing[each.holder, each.name] = each
            if each.holder.attrs.slots.get(each.name) == NONE:
                # It equals any other None, and is known by its identity wherever the worker puts it.
                self._emptied.append((none := Const(None, type(None)), each))
                self._vm.heap.write(each.holder.attrs, each.name, (none,))

    def record_use(self, values: Values, name: str) -> None:
        if len(values) != 1:
            return
        emptied = next((each for none, each in self._emptied if none is values[0]), None)
        dropped = emptied or self._missing.get((values[0], name))
        if dropped and (emptied or self._is_missing(dropped)) and self._is_certain(dropped):
            self._uses.setdefault(dropped, (self._vm.site(), bool(emptied)))

    def failures(self) -> Iterator[Failure]:
        for (holder, name, hook), (used, is_none) in self._uses.items():
            assert isinstance(holder.cls, Class)
            not_run = (method for _, method in classes.methods_of(holder.cls) if method.node not in self.entered)
            if not assumptions.is_made_again_by(not_run, name):
                error = "" if is_none else f"AttributeError: {holder.class_name!r} object has no attribute {name!r}"
                problem = "None" if is_none else "missing"
                yield Failure("left-out", f"{holder.class_name}.{name}", hook, problem=problem, error=error, used=used)

    def _is_missing(self, dropped: Dropped) -> bool:
        holder, name, _ = dropped
        if holder.notes or name in holder.attrs.slots:
            return False
        return not any(attributes.in_bases(self._vm, holder.mro, each) for each in (name, "__getattr__"))

    def _is_certain(self, dropped: Dropped) -> bool:
        """A test that cannot be decided may be the very one that keeps workers away from the attribute."""
        vm = self._vm
        if vm.undecided or vm.limits_hit > self._limits_hit or dropped.holder in self.handed_on:
            return False
        return REST not in dropped.holder.attrs.slots and not any(
            frame.has_lost_a_path for frame in vm.frame.with_callers()
        )
