"""Objects that each process makes for itself on first use, and keeps in a global: a worker's is a new one."""

from __future__ import annotations

from ..state.machine import Machine
from ..state.places import Member
from ..state.values import Class, Instance, Values

ITEMS = "[]"
"""The name of the member that holds a container's items."""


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
