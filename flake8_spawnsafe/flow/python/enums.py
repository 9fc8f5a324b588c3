"""Enums. Each member is an object with a name and a value."""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple

from ..facts import Site
from ..state.alternatives import constant, constants, present, strings
from ..state.machine import Machine
from ..state.values import ANYTHING, Class, Descriptor, Function, Instance, Library, Method, Value, Values
from . import classes

BASES = frozenset(Library(f"enum.{name}") for name in ("Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"))


class MemberKey(NamedTuple):
    """Stands for a member in a dictionary. It is the same in each import, and in a worker."""

    enum: Site
    name: str

    def __repr__(self) -> str:
        return self.name


def is_enum(cls: Class | Instance) -> bool:
    return any(isinstance(base, Library) and base in BASES for base in cls.mro)


def make_members(vm: Machine, cls: Class) -> None:
    sets_own_value = any(isinstance(base, Class) and "__new__" in base.attrs.slots for base in cls.mro)
    for name, values in cls.attrs.slots.items():
        if not str(name).startswith("_") and not any(isinstance(v, Function | Descriptor | Method) for v in values):
            member = classes.blank(vm, cls)
            member.attrs.slots.update(name=constant(name), value=ANYTHING if sets_own_value else present(values))
            cls.attrs.slots[name] = (member,)


def members(enum: Class) -> list[Instance]:
    return [value for value in chain(*enum.attrs.slots.values()) if isinstance(value, Instance) and value.cls is enum]


def member_with(enum: Class, values: Values, part: str = "value") -> Values:
    known = [m for m in members(enum) if (m,) == values or (constants(values) and m.attrs.slots[part] == values)]
    return tuple(known[:1]) or ANYTHING


def is_plain_member(value: Value) -> bool:
    """Of an enum that is no kind of string or number, so that it equals only itself."""
    return isinstance(value, Instance) and value.mro[1:] == [Library("enum.Enum")] and "name" in value.attrs.slots


def key_of(value: Value) -> MemberKey | None:
    if isinstance(value, Instance) and isinstance(value.cls, Class) and is_plain_member(value):
        for name in strings(value.attrs.slots["name"]):
            return MemberKey(value.cls.site, f"{value.class_name}.{name}")
    return None
