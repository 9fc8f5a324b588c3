"""Objects that each process makes for itself on first use, and keeps in a global: a worker's is a new one."""

from __future__ import annotations

from collections.abc import Hashable

from ..python import classes
from ..state.machine import Machine
from ..state.places import Member, Place
from ..state.values import REST, Class, Instance, Values

ITEMS = "[]"
"""The name of the member that holds a container's items."""


def put_back(vm: Machine, place: Place, key: Hashable, values: Values) -> None:
    """A worker has the parent's singleton, once it has stored the one that it was sent on or under its class."""
    for value in values:
        if isinstance(value, Instance) and value.is_received and isinstance(cls := value.cls, Class):
            if cls.attrs.place and (key is REST or place == cls.attrs.place) and classes.is_singleton(vm, cls):
                vm.heap.write(cls.attrs, classes.FIRST_RESULT, (value,))
                vm.observer.wrote_global(cls.attrs.place, REST, ())


def adopt(vm: Machine, place: Member, values: Values, depth: int = 2) -> None:
    """An object has been stored in a global. From now on, to change it is to change that global.

    One that a worker was sent has all that the parent did to it.
    """
    instances = (value for value in values if isinstance(value, Instance) and not value.is_received)
    for value in instances if depth and not vm.importing else ():
        if not value.attrs.place and (isinstance(value.cls, Class) or value.items or value.role == "plain"):
            value.attrs.place = place
            if value.items and not value.items.place:
                value.items.place = Member(place, ITEMS)
            for name, parts in value.attrs.slots.items():
                adopt(vm, Member(place, str(name)), parts, depth - 1)
