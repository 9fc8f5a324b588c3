"""Calls into other files are followed on demand.

At first only those are followed that may reach workers or set a global. A skipped call leaves its mark on its result
and on its arguments. If a marked value gets to a boundary, the call is needed after all, and the run is repeated.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..project.gate import GLOBALS, WORKERS
from . import calls, classes, module_index
from .arguments import Arguments
from .machine import Machine
from .syntax import attribute_names
from .values import ANYTHING, Class, Function, Instance, Method, Unknown, Value, Values

_SKIPPED = ("skipped calls",)
"""A key in an object's attributes."""
_MOST_MARKS = 8


def follows(vm: Machine, function: Function, arguments: Arguments) -> bool:
    caller = vm.frame
    if function.module is vm.main or caller.follows_all or caller.is_catalogue or function.node in vm.needed:
        return True
    heat = heat_of(vm, function)
    if heat & WORKERS or module_index.sets_globals(*function.site) or (heat & GLOBALS and _is_procedure(function)):
        return True
    if function.owner and _is_hot_method(vm, function, arguments):
        return True
    if vm.hot_methods and not vm.hot_methods.isdisjoint(attribute_names(*function.site)):
        return True
    return _holds_workers(vm, arguments)


def skip(vm: Machine, function: Function, arguments: Arguments) -> Values:
    marks: list[ast.AST] = [function.node]
    for values in arguments.all():
        marks += _marks_in(values)
        for value in values:
            if isinstance(value, Instance) and function.node not in (earlier := marks_on(value)):
                vm.heap.write(value.attrs, _SKIPPED, (Unknown(skipped=(*earlier, function.node)),))
    if vm.importing:
        vm.skipped_at_import.add(function.node)
    calls.call_unknown(vm, arguments)
    return (Unknown(skipped=tuple(dict.fromkeys(marks))[:_MOST_MARKS]),)


def need(vm: Machine, values: Values) -> None:
    vm.needed.update(_marks_in(values))


def need_for_call(vm: Machine, callee: Unknown, arguments: Arguments) -> None:
    if callee.skipped and _holds_workers(vm, arguments):
        vm.needed.update(callee.skipped)


def unseen_in(instance: Instance) -> Values:
    """What skipped calls may have stored in the object. Empty if there were none."""
    return instance.attrs.slots.get(_SKIPPED, ())


def marks_on(instance: Instance) -> tuple[ast.AST, ...]:
    return tuple(dict.fromkeys(_marks_in(unseen_in(instance))))


def heat_of(vm: Machine, definition: Function | Class) -> int:
    source, node = definition.site
    return vm.gate.of_lines(source, node.lineno, node.end_lineno or node.lineno)


def learn_hot_methods(vm: Machine, cls: Class) -> None:
    """Learn the names of the methods that reach workers, by themselves or through others with such names."""
    pending = dict(classes.methods_of(cls))
    while hot := [
        name
        for name, method in pending.items()
        if heat_of(vm, method) & WORKERS or not vm.hot_methods.isdisjoint(attribute_names(*method.site))
    ]:
        vm.hot_methods.update(name for name in hot if not name.startswith("__"))
        pending = {name: method for name, method in pending.items() if name not in hot}


def _marks_in(values: Values) -> Iterator[ast.AST]:
    return (node for value in values if isinstance(value, Unknown) for node in value.skipped)


def _is_procedure(function: Function) -> bool:
    return not function.owner and not module_index.returns_a_value(*function.site)


def _is_hot_method(vm: Machine, function: Function, arguments: Arguments) -> bool:
    receiver = arguments.get(0, default=ANYTHING)[0]
    cls = receiver.cls if isinstance(receiver, Instance) and isinstance(receiver.cls, Class) else function.owner[0]
    if not heat_of(vm, cls) & WORKERS:
        return False
    if vm.hot_classes.get(cls) != len(vm.hot_methods):
        learn_hot_methods(vm, cls)
        vm.hot_classes[cls] = len(vm.hot_methods)
    return function.qualname.endswith("__")


def _holds_workers(vm: Machine, arguments: Arguments) -> bool:
    return any(_has_workers(vm, value, 2) for values in arguments.all() for value in values)


def _has_workers(vm: Machine, value: Value, depth: int) -> bool:
    if isinstance(value, Method):
        value = value.function
    if isinstance(value, Function):
        return value.module is vm.main and bool(heat_of(vm, value) & WORKERS)
    if not isinstance(value, Instance) or not vm.with_workers:
        return False
    if value in vm.with_workers:
        # A callee is taken to iterate a loader. Only at import does it matter whether it really does.
        return not vm.with_workers[value] or vm.importing is not None
    tables = filter(None, (value.attrs, value.items)) if depth else ()
    return any(
        _has_workers(vm, inner, depth - 1) for table in tables for values in table.slots.values() for inner in values
    )
