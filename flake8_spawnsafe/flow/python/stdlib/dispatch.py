"""`singledispatch`: a function that calls one of those registered with it, by the class of an argument."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ....syntax import FunctionNode
from ...imports import registries
from ...state.alternatives import present, union
from ...state.arguments import Arguments
from ...state.machine import Intrinsic, Machine, Phase
from ...state.values import ANYTHING, UNKNOWN, Class, Descriptor, Function, Instance, Library, Method, Value, Values
from .. import calls, classes, containers, expressions, functions, iteration

_REGISTRY = "registry"
"""The default function's attribute for the pairs of classes and overloads."""
_DISPATCH = [Library(f"functools.singledispatch.on_argument_{position}") for position in (0, 1)]
_REGISTER, _ADD = Library("functools.singledispatch.register"), Library("functools.singledispatch.add")


def _dispatcher(vm: Machine, position: int, default: Value) -> Value:
    if isinstance(default, Descriptor):
        position = int(default.kind != "staticmethod")
        return default._replace(getter=tuple(_dispatcher(vm, position, each) for each in default.getter))
    if not isinstance(default, Function):
        return UNKNOWN
    dispatcher = functions.wrap(vm, (Method(_DISPATCH[position], default, ""),), default)
    dispatcher.attrs.slots["register"] = (Method(_REGISTER, default, "register"),)
    return dispatcher


def _for_function(vm: Machine, arguments: Arguments) -> Values:
    return tuple(_dispatcher(vm, 0, default) for default in arguments.get(0))


def _for_method(vm: Machine, arguments: Arguments) -> Values:
    return (Descriptor("singledispatchmethod", tuple(_dispatcher(vm, 1, default) for default in arguments.get(0))),)


def _register_with_method(vm: Machine, arguments: Arguments) -> Values:
    registers = union(*(each.attrs.slots.get("register", ANYTHING) for each in _functions_in(arguments.get(0))))
    return calls.call(vm, registers or ANYTHING, arguments.with_positional(arguments.positional[1:]))


def _register(vm: Machine, arguments: Arguments) -> Values:
    """It is given a class and an overload, a class for the next overload, or an overload with annotations."""
    default, given = arguments.get(0), arguments.get(1, "cls", ANYTHING)
    if overloads := arguments.get(2, "func"):
        return _add(vm, Arguments([default, given, overloads]))
    if annotated := next(_functions_in(given), None):
        return _add(vm, Arguments([default, _first_annotation(vm, annotated), given]))
    return calls.call(vm, (Library("functools.partial"),), Arguments([(_ADD,), default, given]))


def _first_annotation(vm: Machine, function: Function) -> Values:
    is_in_sight = isinstance(function.node, FunctionNode) and function.module is vm.frame.module
    annotations = (each.annotation for each in (*function.node.args.posonlyargs, *function.node.args.args))
    first = next(filter(None, annotations), None)
    return expressions.evaluate(vm, first) if first and is_in_sight else ANYTHING


def _add(vm: Machine, arguments: Arguments) -> Values:
    kinds, overloads = arguments.get(1), arguments.get(2, default=ANYTHING)
    pairs = (iteration.Items([kind, overloads], ()) for kind in _members(vm, kinds))
    added = union(*(containers.new_sequence(vm, "tuple", pair) for pair in pairs))
    for default in _functions_in(arguments.get(0)):
        vm.heap.write(default.attrs, _REGISTRY, union(default.attrs.slots.get(_REGISTRY, ()), added))
    return overloads


def _members(vm: Machine, kinds: Values) -> list[Values]:
    """A union of classes is kept as a tuple."""
    if len(kinds) == 1 and isinstance(kinds[0], Instance) and kinds[0].shape == "tuple":
        return [member for part in iteration.iterate(vm, kinds).each for member in _members(vm, part)]
    return [kinds]


def _dispatch(position: int, vm: Machine, arguments: Arguments) -> Values:
    default, *given = arguments.positional
    arguments = arguments.with_positional(given)
    registry = [pair for function in _functions_in(default) for pair in _registered(vm, function)]
    subjects = arguments.get(position, default=ANYTHING)

    def call_for(subject: Value) -> Values:
        overloads, is_sure = _chosen(vm, subject, registry)
        narrowed = arguments.narrowed(subjects, (subject,))
        if is_sure:
            return calls.call(vm, overloads, narrowed)
        # In the parent, to call all that may fit would mix what they store. Any may be what sets a worker up.
        calls.call(vm, overloads + default if vm.phase is Phase.WORKER else default, narrowed)
        return ANYTHING

    return vm.branch([partial(call_for, subject) for subject in subjects])


def _registered(vm: Machine, default: Function) -> Iterator[list[Values]]:
    registries.fill(vm, default.attrs)
    for pair in present(default.attrs.slots.get(_REGISTRY)):
        yield iteration.contents(vm, pair).known if isinstance(pair, Instance) else [ANYTHING, ANYTHING]


def _chosen(vm: Machine, subject: Value, registry: list[list[Values]]) -> tuple[Values, bool]:
    """The overloads that may be called, and whether one of them is sure to be."""
    for base in subject.mro if isinstance(subject, Instance) else ():
        for kinds, overloads in reversed(registry) if isinstance(base, Class) else ():
            if kinds == (base,):
                return _unwrapped(overloads), True
    outcomes = [(classes.is_instance(vm, subject, kinds), overloads) for kinds, overloads in registry]
    fitting = [(outcome, overloads) for outcome, overloads in outcomes if outcome is not False]
    return _unwrapped(union(*(overloads for _, overloads in fitting))), [outcome for outcome, _ in fitting] == [True]


def _unwrapped(values: Values) -> Values:
    return union(*(_unwrapped(value.getter) if isinstance(value, Descriptor) else (value,) for value in values))


def _functions_in(values: Values) -> Iterator[Function]:
    return (value for value in _unwrapped(values) if isinstance(value, Function))


INTRINSICS: dict[str, Intrinsic] = {
    "functools.singledispatch": _for_function,
    "functools.singledispatchmethod": _for_method,
    "builtins.property.register": _register_with_method,
    _REGISTER.name: _register,
    _ADD.name: _add,
    **{dispatch.name: partial(_dispatch, position) for position, dispatch in enumerate(_DISPATCH)},
}
