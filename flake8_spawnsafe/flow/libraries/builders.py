"""`spawnsafe.build`: making the object that a config describes, as the catalogue's builders do."""

from __future__ import annotations

import re
from typing import NamedTuple

from ... import limits
from ..imports import modules
from ..python import calls, containers, iteration
from ..state.alternatives import present, strings, union
from ..state.arguments import Arguments
from ..state.machine import Intrinsic, Machine
from ..state.values import ANYTHING, FALSE, TRUE, Const, Instance, Library, Slots, Unknown, Value, Values
from . import calls as library_calls


class _Builder(NamedTuple):
    target: str
    """The key that names the class or function."""
    registry: Values
    """A dictionary in which the name is looked up. Without one, it is a dotted name."""
    deferring: str
    """The key that asks for a `functools.partial` in the place of the object."""
    is_recursive: bool


def _build(vm: Machine, arguments: Arguments) -> Values:
    """`build(config, args, options, target=, registry=, partial=, recursive=)`."""
    target, deferring = ("".join(strings(arguments.keyword(name))) for name in ("target", "partial"))
    builder = _Builder(target, arguments.keyword("registry"), deferring, arguments.keyword("recursive") == TRUE)
    args, options = iteration.iterate(vm, arguments.get(1)).known, containers.mapping_slots(vm, arguments.get(2))
    vm.observer.required(arguments.get(0))
    inner = vm.frame
    while vm.frame.is_catalogue and vm.frame.caller:
        vm.frame = vm.frame.caller  # So that the constructor is followed on demand, as if the program had named it.
    try:
        return union(*(_from(vm, builder, config, args, options) for config in arguments.get(0)))
    finally:
        vm.frame = inner


def _from(vm: Machine, builder: _Builder, config: Value, args: list[Values], options: Slots, depth: int = 0) -> Values:
    if isinstance(config, Const):
        return (config,)
    slots = containers.mapping_slots(vm, (config,))
    if builder.is_recursive and slots.get("_recursive_") != FALSE and depth < limits.CONFIG_DEPTH:
        slots = {key: _nested(vm, builder, values, depth + 1) for key, values in slots.items()}
    slots |= options
    callees = _callees(vm, builder, present(slots.pop(builder.target, ANYTHING)))
    is_deferred = slots.get(builder.deferring) == TRUE
    given = Arguments(args or (iteration.iterate(vm, slots["_args_"]).known if "_args_" in slots else []))
    given.add_keywords({key: values for key, values in slots.items() if not re.fullmatch("_[a-z]+_", str(key))})
    if is_deferred:
        return library_calls.call(vm, Library("functools.partial"), given.after(callees))
    return calls.call(vm, callees, given)


def _nested(vm: Machine, builder: _Builder, values: Values, depth: int) -> Values:
    """With each config inside built."""
    results: list[Values] = []
    for value in values:
        if (
            not (isinstance(value, Instance) and value.items and isinstance(value.cls, Library))
            or depth > limits.CONFIG_DEPTH
        ):
            results.append((value,))
        elif builder.target in value.items.slots:
            results.append(_from(vm, builder, value, [], {}, depth))
        else:
            slots = {key: _nested(vm, builder, inner, depth + 1) for key, inner in value.items.slots.items()}
            copy = containers.new(vm, value.shape, slots=slots)
            copy.attrs = copy.items if copy.items and value.attrs is value.items else copy.attrs
            results.append((copy,))
    return union(*results)


def _callees(vm: Machine, builder: _Builder, names: Values) -> Values:
    found: list[Values] = []
    for name in names:
        if not isinstance(name, Const | Unknown):
            found.append((name,))
        elif not builder.registry:
            found.append(modules.locate(vm, name.value) if isinstance(name, Const) else (name,))
        else:
            registered = containers.get_item(vm, builder.registry, (name,))
            # Of all that a registry holds, only datasets are made to be sent.
            found.append(
                registered if isinstance(name, Const) else (*filter(modules.is_dataset_class, registered), name)
            )
    return union(*found) or ANYTHING


INTRINSICS: dict[str, Intrinsic] = {"spawnsafe.build": _build}
