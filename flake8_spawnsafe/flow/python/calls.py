"""Calling any kind of value."""

from __future__ import annotations

from functools import partial

from .. import assumptions
from ..libraries import calls as library_calls
from ..state.arguments import Arguments
from ..state.machine import Machine
from ..state.tracked import condition_of
from ..state.values import (
    ANYTHING,
    UNKNOWN,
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
)
from . import attributes, classes, functions, operators, unknown_globals
from .arguments import lacks_an_argument


def call(vm: Machine, callees: Values, arguments: Arguments) -> Values:
    if len(callees) == 1:
        return _call_one(vm, callees[0], arguments)
    # None is among the alternatives of most optional callbacks, and is never the one that is called.
    callable_ones: list[Value] = [callee for callee in callees if not isinstance(callee, Const)] or list(ANYTHING)
    if len(callable_ones) == 1:
        return _call_one(vm, callable_ones[0], arguments)
    fitting = [callee for callee in callable_ones if _accepts(vm, callee, arguments)]
    if any(isinstance(callee, Function | Class) for callee in fitting):  # Or a decorator may supply what is missing.
        callable_ones = fitting
    if len(callable_ones) == 1 or _on_separate_objects(callable_ones):
        return vm.knowledge.for_each(callees, callable_ones, lambda callee: _call_one(vm, callee, arguments))
    frame = vm.frame
    outer, frame.callees = frame.callees, callees
    try:
        return vm.branch([partial(_call_if_it_is, vm, callees, callee, arguments) for callee in callable_ones])
    finally:
        frame.callees = outer


def call_special(vm: Machine, receiver: Instance, name: str, arguments: Arguments) -> Values:
    """Call a method that Python looks up on the class. Empty if none is known."""
    vm.observer.used(receiver)
    methods = attributes.of_class(vm, receiver, name)
    return methods and call(vm, methods, arguments)


def call_unknown(vm: Machine, arguments: Arguments) -> Values:
    """Code that is not followed keeps nothing, but may call or iterate what it is given."""
    for values in arguments.all():
        for value in values:
            if value is not UNKNOWN and type(value) is not Const:
                if isinstance(value, Instance) and value.items and value.items.place:
                    vm.read_whole(value)  # One in a new container may only be passed along.
                vm.observer.escaped(value, depth=1)
    return ANYTHING


def _call_if_it_is(vm: Machine, callees: Values, callee: Value, arguments: Arguments) -> Values:
    vm.knowledge.learn(condition_of(callees, callee))
    return _call_one(vm, callee, arguments)


def _accepts(vm: Machine, callee: Value, arguments: Arguments) -> bool:
    """Of the entries of a registry, a call does not mean those that it could not call."""
    if isinstance(callee, Class) and not callee.metaclass:
        constructors = attributes.in_bases(vm, callee.mro, "__init__")
        return not constructors or any(_accepts(vm, one, arguments.after((callee,))) for one in constructors)
    return not (isinstance(callee, Function) and lacks_an_argument(callee.node.args, callee.defaults, arguments))


def _on_separate_objects(callees: list[Value]) -> bool:
    """Whichever object the variable holds is the one that the method changes, so these calls do not compete."""
    receivers = [callee.receiver for callee in callees if isinstance(callee, Method)]
    unknown = sum(isinstance(callee, Unknown) for callee in callees)
    # But each of several processes is pickled with whatever holds the others, which have then not started.
    has_workers = any(isinstance(receiver, Instance) and receiver.role == "process" for receiver in receivers)
    return len(set(receivers)) + unknown == len(callees) and not has_workers


def _call_one(vm: Machine, callee: Value, arguments: Arguments) -> Values:
    if isinstance(callee, Function):
        return functions.call(vm, callee, arguments)
    if isinstance(callee, Method):
        return _call_one(vm, callee.function, arguments.after((callee.receiver,)))
    if isinstance(callee, Library):
        path = vm.heap.path
        result = library_calls.call(vm, callee, arguments)
        vm.heap.path = path  # What it has called back may run later, elsewhere or not at all.
        return result
    if isinstance(callee, Class):
        return classes.instantiate(vm, callee, arguments)
    if isinstance(callee, Descriptor):
        return call(vm, callee.getter, arguments)
    if isinstance(callee, Instance):
        vm.observer.consumed(callee)
        if result := call_special(vm, callee, "__call__", arguments):
            return result
    vm.observer.called_unknown(callee, arguments)
    if isinstance(callee, Unknown):
        if item := unknown_globals.call(vm, callee, arguments):
            return item
        if callee.origin and assumptions.reruns.formats_coarsely(arguments.get(0)):
            return ANYTHING
    call_unknown(vm, arguments)
    return operators.derived((callee,), is_plain=False)
