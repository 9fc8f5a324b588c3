"""What a program does to pickle itself: registering reducers, replacing the pickler, and trying values first."""

from __future__ import annotations

from typing import NamedTuple

from ..facts import Site
from ..imports import side_effects
from ..state.arguments import Arguments
from ..state.machine import Intrinsic, Machine
from ..state.values import ANYTHING, NONE, TRUE, Class, Function, Instance, Library, Note, Value, Values


class _Registered(NamedTuple):
    """A key in the process's state."""

    cls: Site | Value


def is_registered(vm: Machine, instance: Instance) -> bool:
    """Whether the program has told pickle how to send objects of this type."""
    types = map(Library, instance.hazard.types) if instance.hazard else ()
    return _has_a_reducer(vm, instance.cls, *types)


def has_a_registered_metaclass(vm: Machine, cls: Class) -> bool:
    return any(_has_a_reducer(vm, base.metaclass) for base in cls.mro if isinstance(base, Class) and base.metaclass)


def sends_modules(vm: Machine) -> bool:
    return _has_a_reducer(vm, Library("types.ModuleType"))


def _has_a_reducer(vm: Machine, *classes: Value) -> bool:
    side_effects.run_catalogued_effects(vm)
    return any(_Registered(_identity(cls)) in vm.process.slots for cls in classes)


def is_pickler_replaced(vm: Machine) -> bool:
    side_effects.run_catalogued_effects(vm)
    return any(name.startswith(vm.catalog.listed("picklers")) for name in vm.imports.replaced_names)


def _register(vm: Machine, arguments: Arguments) -> Values:
    """For good, and not only on the present path: it is often done in a function that no entry is seen to call."""
    vm.process.slots.update(dict.fromkeys(map(_Registered, map(_identity, arguments.get(0))), TRUE))
    return NONE


def _identity(cls: Value) -> Site | Value:
    """The same for each run of a class statement, and for all types that one of the catalogue's entries makes."""
    if isinstance(cls, Instance) and cls.entry:
        return cls.cls
    return cls.site if isinstance(cls, Class) else cls


def _dumps(vm: Machine, arguments: Arguments) -> Values:
    """A program that tries whether a value pickles has a plan for when it does not."""
    for value in arguments.get(0) if vm.handlers else ():
        if isinstance(value, Instance):
            vm.heap.note(value, Note.CHANGED_UNSEEN, ANYTHING)
        elif isinstance(value, Function | Class):
            value.disguised = True
    return ANYTHING


INTRINSICS: dict[str, Intrinsic] = {
    "pickle.dumps": _dumps,
    "copyreg.pickle": _register,
    "multiprocessing.reduction.ForkingPickler.register": _register,
    "multiprocessing.reduction.register": _register,
}
