"""Calling any kind of value."""

from __future__ import annotations

from functools import partial

from ..driver import demand
from ..libraries import calls as library_calls
from ..spawn import boundaries, reimport
from ..state.machine import Machine, Phase
from ..state.values import (
    ANYTHING,
    REST,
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
    union,
)
from . import attributes, classes, functions, operators
from .arguments import Arguments

# Whatever an unknown global is, these methods change it.
_MUTATORS = frozenset({"update", "fill", "read_dict", "read_file", "read_string", "merge_from_file", "merge_from_list"})


def call(vm: Machine, callees: Values, arguments: Arguments) -> Values:
    if len(callees) == 1:
        return _call_one(vm, callees[0], arguments)
    # None is among the alternatives of most optional callbacks, and is never the one that is called.
    callable_ones: list[Value] = [callee for callee in callees if not isinstance(callee, Const)] or list(ANYTHING)
    if len(callable_ones) == 1 or _on_separate_objects(callable_ones):
        return union(*(_call_one(vm, callee, arguments) for callee in callable_ones))
    return vm.branch(partial(_call_one, vm, callee, arguments) for callee in callable_ones)


def call_special(vm: Machine, receiver: Instance, name: str, arguments: Arguments) -> Values:
    """Call a method that Python looks up on the class. Empty if none is known."""
    reimport.note_use(vm, receiver)
    methods = attributes.of_class(vm, receiver, name)
    return methods and call(vm, methods, arguments)


def call_unknown(vm: Machine, arguments: Arguments) -> Values:
    """It keeps nothing, but it may well iterate a loader that it is given."""
    for values in arguments.all():
        for value in values:
            if isinstance(value, Instance | Unknown):
                reimport.note_use(vm, value)
                boundaries.let_go(vm, value, depth=1)
            elif isinstance(value, Function) and vm.phase is Phase.SCRIPT and not vm.importing:
                vm.coverage.callbacks.append(value)
    return ANYTHING


def _on_separate_objects(callees: list[Value]) -> bool:
    """Whichever object the variable holds is the one that the method changes, so these calls do not compete."""
    receivers = [callee.receiver for callee in callees if isinstance(callee, Method)]
    unknown = sum(isinstance(callee, Unknown) for callee in callees)
    return len(set(receivers)) + unknown == len(callees)


def _call_one(vm: Machine, callee: Value, arguments: Arguments) -> Values:
    if isinstance(callee, Function):
        return functions.call(vm, callee, arguments)
    if isinstance(callee, Method):
        return _call_one(vm, callee.function, arguments.after((callee.receiver,)))
    if isinstance(callee, Library):
        return library_calls.call(vm, callee, arguments)
    if isinstance(callee, Class):
        return classes.instantiate(vm, callee, arguments)
    if isinstance(callee, Descriptor):
        return call(vm, callee.getter, arguments)
    if isinstance(callee, Instance):
        boundaries.note_direct_use(vm, callee)
        if result := call_special(vm, callee, "__call__", arguments):
            return result
    if isinstance(callee, Unknown):
        demand.need_for_call(vm, callee, arguments)
        if isinstance(callee.place, tuple) and isinstance(callee.place[0], tuple) and callee.place[1] in _MUTATORS:
            vm.note_write(callee.place[0], REST, ANYTHING)
        if callee.origin and reimport.formats_coarsely(arguments.get(0)):
            return ANYTHING
    call_unknown(vm, arguments)
    return operators.derived((callee,))
