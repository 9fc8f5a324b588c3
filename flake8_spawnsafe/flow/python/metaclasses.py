"""Metaclasses: their attributes, and a registry of their classes. What else they do to a class is not modelled."""

from __future__ import annotations

from ...index import idioms
from ..state.alternatives import constant, union
from ..state.arguments import Arguments
from ..state.machine import Machine
from ..state.values import ANYTHING, Class, Descriptor, Function, Instance, Library, Method, Value, Values
from . import attributes, calls, classes, containers, functions, iteration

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


def attribute(vm: Machine, cls: Class, name: str) -> Values:
    """What a class has from its metaclass, as an object has from its class."""
    if cls.metaclass is None or name.startswith("__"):
        return ()
    if found := attributes.in_bases(vm, cls.metaclass.mro, name):
        return union(*(_bind(vm, value, cls, name) for value in found))
    # `__getattr__` is asked only for what the class lacks, and its metaclass or a library's base may have added that.
    own_methods = {name for name, _ in classes.methods_of(cls.metaclass)}
    if own_methods & {"__new__", "__init__", "__prepare__"} or not classes.is_transparent(vm, cls):
        return ()
    hooks = attributes.in_bases(vm, cls.metaclass.mro, "__getattr__")
    return hooks and calls.call(vm, hooks, Arguments([(cls,), constant(name)]))


def _bind(vm: Machine, value: Value, cls: Class, name: str) -> Values:
    if isinstance(value, Function):
        return (Method(value, cls, name),)
    if isinstance(value, Descriptor) and value.kind == "property":
        return calls.call(vm, value.getter, Arguments([(cls,)]))
    return (value,) if isinstance(value, Instance) and value.shape else ANYTHING


def _parts_of(vm: Machine, cls: Class) -> list[Values]:
    """Its name, bases and namespace."""
    parents = tuple(base for base in cls.mro[1:2] if isinstance(base, Class | Library))
    bases = containers.new_sequence(vm, "tuple", iteration.Items([parents] if parents else [], ANYTHING))
    namespace = containers.new(vm, "dict", slots=dict(cls.attrs.slots))
    return [constant(cls.qualname.rpartition(".")[2]), bases, (namespace,)]
