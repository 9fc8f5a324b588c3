"""Metaclasses that keep a registry of their classes. What else they do to a class is not modelled."""

from __future__ import annotations

from ...index import idioms
from ..state.alternatives import constant
from ..state.arguments import Arguments
from ..state.machine import Machine
from ..state.values import ANYTHING, Class, Function, Instance, Library, Values
from . import attributes, containers, functions, iteration

NEW_CLASS = "the class that is being made"
"""A key in the process's state, for what `type.__new__` gives."""


def announce(vm: Machine, cls: Class, metaclass: Class, keywords: dict[str, Values]) -> None:
    """Runs the hooks on the finished class."""
    for name, first in (("__new__", metaclass), ("__init__", cls)):
        for hook in attributes.in_bases(vm, metaclass.mro, name):
            if isinstance(hook, Function) and idioms.registers_its_class(*hook.site):
                vm.heap.write(vm.process, NEW_CLASS, (cls,))
                functions.call(vm, hook, Arguments([(first,), *_parts_of(vm, cls)], keywords=keywords))
                vm.heap.write(vm.process, NEW_CLASS, None)


def containers_of(vm: Machine, cls: Class, name: str) -> Values:
    """Those of its metaclass, which a class offers as its own."""
    found = attributes.in_bases(vm, cls.metaclass.mro, name) if cls.metaclass else ()
    return tuple(value for value in found if isinstance(value, Instance) and value.shape)


def _parts_of(vm: Machine, cls: Class) -> list[Values]:
    """Its name, bases and namespace."""
    parents = tuple(base for base in cls.mro[1:2] if isinstance(base, Class | Library))
    bases = containers.new_sequence(vm, "tuple", iteration.Items([parents] if parents else [], ANYTHING))
    namespace = containers.new(vm, "dict", slots=dict(cls.attrs.slots))
    return [constant(cls.qualname.rpartition(".")[2]), bases, (namespace,)]
