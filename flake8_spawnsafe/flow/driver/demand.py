"""Calls into other files are followed on demand.

At first only those are followed that may reach workers or set a global. A skipped call leaves its mark on its result
and on its arguments. If a marked value gets to a boundary, the call is needed after all, and the run is repeated.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ... import limits
from ...index import bindings
from ...index.gate import GLOBALS, WORKERS
from ...index.questions import attributes_named, text_of
from ...syntax import FunctionNode, unmangle
from ..python import classes
from ..python.arguments import Arguments
from ..spawn import boundaries, reimport
from ..state.frames import Frame
from ..state.machine import Machine
from ..state.values import ANYTHING, Class, Function, Instance, Method, Unknown, Value, Values

_SKIPPED = ("skipped calls",)
"""A key in an object's attributes."""
_PLAIN_TYPE = re.compile(r"(\W+|str|float|bytes|None|Path|Optional|(?:[Ll]ist|[Tt]uple)\[|torch|Tensor|np|ndarray)++")


def follows(vm: Machine, function: Function, arguments: Arguments) -> bool:
    caller = vm.frame
    if function.module is vm.main or caller.follows_all or caller.is_catalogue or function.node in vm.demand.needed:
        return True
    if caller.is_needed and _may_shape_a_value(function, arguments):
        return True
    if vm.in_test and caller.module is vm.main:
        # A test reports only what it supplies itself, and most tests merely call the code that they test.
        given = chain(*arguments.all(), *(function.closure.table.slots.values() if function.closure else ()))
        if not any(_is_supplied_here(vm, value, depth=3) for value in given):
            return False
    if vm.demand.fruitless_calls[function.node] >= limits.FRUITLESS_CALLS:
        return False
    return _is_given_workers(vm, arguments) or _is_hot(vm, function, arguments) or _touches_globals(vm, function)


def follows_decorators(vm: Machine, statement: FunctionNode) -> bool:
    """Always, but for those of a test's own helpers, which are many and seldom lead to workers."""
    if not (vm.in_test and vm.frame.function and vm.frame.module is vm.main):
        return True
    return bool(vm.gate.of_lines(vm.frame.source, statement.decorator_list[0].lineno, statement.lineno) & WORKERS)


def skip(vm: Machine, function: Function, arguments: Arguments) -> Values:
    marks: list[ast.AST] = [function.node]
    instances = [value for value in chain(*arguments.all()) if isinstance(value, Instance)]
    # What the arguments hide is needed along with the call, or each level of nesting would cost a round.
    marks += chain(*map(_marks_in, arguments.all()), *map(marks_on, instances))
    marks = list(dict.fromkeys(marks))[: limits.SKIPPED_CALLS]
    for instance in instances:
        earlier = marks_on(instance)
        if added := [node for node in marks if node not in earlier]:
            vm.heap.write(instance.attrs, _SKIPPED, (Unknown(skipped=(*earlier, *added)),))
    if vm.importing:
        vm.demand.skipped_at_import.add(function.node)
    for name in vm.gate.carried_names(heat_of(vm, function)):
        vm.demand.carriers.setdefault(name, set()).add(function.node)
    for value in chain(*arguments.all()):
        boundaries.let_go(vm, value, depth=0)
        reimport.note_use(vm, value)
    if _returns_plain_data(function):
        return ANYTHING
    return (Unknown(skipped=tuple(marks)),)


def need(vm: Machine, values: Values) -> None:
    vm.demand.needed.update(_marks_in(values))


def need_for_path(vm: Machine) -> None:
    """A skipped call may be what decides that the program never gets here: a main guard in a helper, for one."""
    frame: Frame | None = vm.frame
    while frame is not None:
        need(vm, frame.doubts)
        frame = frame.caller


def need_for_attribute(vm: Machine, owner: Unknown, name: str) -> None:
    """The skipped call may have made an object whose method of this name leads to workers."""
    if name in vm.demand.carriers:
        vm.demand.needed.update(vm.demand.carriers[name].intersection(owner.skipped))


def need_for_call(vm: Machine, callee: Unknown, arguments: Arguments) -> None:
    if callee.skipped and _is_given_workers(vm, arguments):
        vm.demand.needed.update(callee.skipped)


def unseen_in(instance: Instance) -> Values:
    """What skipped calls may have stored in the object. Empty if there were none."""
    return instance.attrs.slots.get(_SKIPPED, ())


def marks_on(instance: Instance) -> tuple[ast.AST, ...]:
    return tuple(dict.fromkeys(_marks_in(unseen_in(instance))))


def leads_to_workers(vm: Machine, method: Function, instances: Values) -> bool:
    arguments = Arguments([instances])
    return _is_given_workers(vm, arguments) or _is_hot(vm, method, arguments)


def heat_of(vm: Machine, definition: Function | Class) -> int:
    source, node = definition.site
    return vm.gate.of_lines(source, node.lineno, node.end_lineno or node.lineno)


def _learn_hot_names(vm: Machine, cls: Class) -> None:
    """Learn the names of the methods that reach workers, by themselves or through others with such names."""
    pending = {unmangle(name): method for name, method in classes.methods_of(cls)}
    while hot := [
        name
        for name, method in pending.items()
        if heat_of(vm, method) & WORKERS or not vm.demand.hot_names.isdisjoint(attributes_named(*method.site))
    ]:
        vm.demand.hot_names.update(name for name in hot if not name.endswith("__"))
        pending = {name: method for name, method in pending.items() if name not in hot}


def _marks_in(values: Values) -> Iterator[ast.AST]:
    return (node for value in values if isinstance(value, Unknown) for node in value.skipped)


def _is_hot(vm: Machine, function: Function, arguments: Arguments) -> bool:
    if heat_of(vm, function) & WORKERS or (function.owner and _is_hot_method(vm, function, arguments)):
        return True
    return bool(vm.demand.hot_names) and not vm.demand.hot_names.isdisjoint(attributes_named(*function.site))


def _touches_globals(vm: Machine, function: Function) -> bool:
    if bindings.sets_globals(*function.site) or _names_an_import_time_value(vm, function):
        return True
    is_procedure = not function.owner and not bindings.returns_a_value(*function.site)
    return is_procedure and bool(heat_of(vm, function) & GLOBALS)


def _may_shape_a_value(function: Function, arguments: Arguments) -> bool:
    """Through its result, or through an object that it is given."""
    return not _returns_plain_data(function) or any(isinstance(value, Instance) for value in chain(*arguments.all()))


def _returns_plain_data(function: Function) -> bool:
    annotation = getattr(function.node, "returns", None)
    return annotation is not None and _PLAIN_TYPE.fullmatch(ast.unparse(annotation)) is not None


def _is_supplied_here(vm: Machine, value: Value, depth: int) -> bool:
    """Whether the checked file has made the value, or a part of it, in a way that may not pickle."""
    if isinstance(value, Function | Class):
        return value.module is vm.main and "<" in value.qualname
    if isinstance(value, Method):
        return _is_supplied_here(vm, value.receiver, depth)
    if not isinstance(value, Instance):
        return False
    if value.site.source is vm.facts.source and value.hazard:
        return True
    slots = chain(value.attrs.slots.values(), value.items.slots.values() if value.items else ())
    return depth > 0 and any(_is_supplied_here(vm, part, depth - 1) for part in (value.cls, *chain(*slots)))


def _is_hot_method(vm: Machine, function: Function, arguments: Arguments) -> bool:
    receiver = arguments.get(0, default=ANYTHING)[0]
    cls = receiver.cls if isinstance(receiver, Instance) and isinstance(receiver.cls, Class) else function.owner[0]
    is_hot_class = bool(heat_of(vm, cls) & WORKERS)
    if (is_hot_class or vm.demand.hot_names) and vm.demand.hot_classes.get(cls) != len(vm.demand.hot_names):
        _learn_hot_names(vm, cls)
        vm.demand.hot_classes[cls] = len(vm.demand.hot_names)
    return is_hot_class and function.qualname.endswith("__")


def _names_an_import_time_value(vm: Machine, function: Function) -> bool:
    """Such as a temporary path, which matters only if the parent is seen to use it."""
    source, node = function.site
    names = (name for statement in vm.side_effects.catalogued(source) for name in statement.binds())
    return any(name in text_of(source, node) for name in names)


def _is_given_workers(vm: Machine, arguments: Arguments) -> bool:
    """Learns on the way which attributes of the arguments hold workers: to name one is to be hot."""
    is_given = False
    for value in chain(*arguments.all()):
        function = value.function if isinstance(value, Method) else value
        if isinstance(function, Function):
            is_given |= function.module is vm.main and bool(heat_of(vm, function) & WORKERS)
        elif isinstance(value, Instance) and value in vm.traffic.owners:
            # A callee is taken to iterate a loader. Only at import does it matter whether it really does.
            is_given |= not vm.traffic.owners[value] or vm.importing is not None
        elif isinstance(value, Instance) and vm.traffic.owners:
            is_given |= value.items is not None and _hold_workers(vm, chain(*value.items.slots.values()), 1)
            holders = (str(name) for name, held in value.attrs.slots.items() if _hold_workers(vm, held, 1))
            vm.demand.hot_names.update(map(unmangle, holders))
    return is_given


def _hold_workers(vm: Machine, values: Iterable[Value], depth: int) -> bool:
    for value in values:
        if isinstance(value, Instance):
            slots = chain(value.attrs.slots.values(), value.items.slots.values() if value.items else ())
            if value in vm.traffic.owners or (depth and _hold_workers(vm, chain(*slots), depth - 1)):
                return True
    return False
