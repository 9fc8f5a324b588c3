"""The builtins that iterate. Each starts at once, as `iter()` does, and gives a sequence of all that may come."""

from __future__ import annotations

from ...state.arguments import Arguments
from ...state.machine import Intrinsic, Machine
from ...state.values import ANYTHING, REST, SOME_OBJECT, Instance, Note, Value, Values, constant, derived_from, union
from .. import calls, conditions, containers, iteration
from ..iteration import Items


def _items(vm: Machine, arguments: Arguments, position: int = 0) -> Items:
    return iteration.iterate(vm, arguments.get(position, "iterable", ANYTHING))


def _iter(vm: Machine, arguments: Arguments) -> Values:
    if len(arguments.positional) != 1:
        return ANYTHING
    return union(*(_iterator_of(vm, value) for value in arguments.positional[0]))


def _iterator_of(vm: Machine, value: Value) -> Values:
    if isinstance(value, Instance):
        if value.class_name == "generator":
            return (value,)
        if iterators := calls.call_special(vm, value, "__iter__", Arguments([])):
            return iterators
    return containers.new_sequence(vm, "list", iteration.iterate(vm, (value,)))


def _next(vm: Machine, arguments: Arguments) -> Values:
    return union(_items(vm, arguments).any, arguments.get(1))


def _unordered(vm: Machine, arguments: Arguments) -> Values:
    return containers.new_sequence(vm, "list", Items([], _items(vm, arguments).any))


def _enumerate(vm: Machine, arguments: Arguments) -> Values:
    items = _items(vm, arguments)
    counts_from_zero = not arguments.get(1, "start")
    numbers = Items([constant(n) if counts_from_zero else ANYTHING for n in range(len(items.known))], ANYTHING)
    return _rows(vm, [numbers, items] if items.rest else [numbers._replace(rest=()), items])


def _zip(vm: Machine, arguments: Arguments) -> Values:
    columns = [iteration.iterate(vm, values) for values in arguments.positional]
    return _rows(vm, columns) if columns and not arguments.more else ANYTHING


def _rows(vm: Machine, columns: list[Items]) -> Values:
    def row(cells: list[Values]) -> Values:
        return containers.new_sequence(vm, "tuple", Items([cell or ANYTHING for cell in cells], ()))

    count = min(len(column.known) for column in columns)
    known = [row([column.known[index] for column in columns]) for index in range(count)]
    rests = [union(*column.known[count:], column.rest) for column in columns]
    return containers.new_sequence(vm, "list", Items(known, row(rests) if all(rests) else ()))


def _map(vm: Machine, arguments: Arguments) -> Values:
    columns = [iteration.iterate(vm, values).any or ANYTHING for values in arguments.positional[1:]]
    function = arguments.get(0, default=ANYTHING)
    return _lazy(vm, function, calls.call(vm, function, Arguments(columns)))


def _filter(vm: Machine, arguments: Arguments) -> Values:
    return _lazy(vm, arguments.get(0, default=ANYTHING), _items(vm, arguments, 1).any)


def _lazy(vm: Machine, function: Values, items: Values) -> Values:
    """An iterator that takes its function along when it is pickled."""
    iterator = containers.new(vm, "list", slots={REST: items or ANYTHING})
    iterator.attrs.slots["function"] = function
    return (iterator,)


def _len(vm: Machine, arguments: Arguments) -> Values:
    return union(*(_length_of(vm, value) for value in arguments.get(0)))


def _length_of(vm: Machine, value: Value) -> Values:
    if isinstance(value, Instance):
        calls.call_special(vm, value, "__len__", Arguments([]))
        if value.items is not None:
            slots = containers.slots_of(vm, value)
            is_untouched = slots and not value.items.stored_at and not value.note(Note.SKIPPED_CALLS)
            if (value.is_complete or is_untouched) and REST not in slots:
                return constant(len(slots))
            if conditions.truth_of(value):
                return SOME_OBJECT
    return ANYTHING


def _consume(vm: Machine, arguments: Arguments) -> Values:
    if len(arguments.positional) == 1:
        _items(vm, arguments)
    return ANYTHING


def _min(vm: Machine, arguments: Arguments) -> Values:
    """Counts are never negative, so a count of workers that is capped stays at zero."""
    _consume(vm, arguments)
    operands = arguments.positional if len(arguments.positional) != 1 else []
    for value in arguments.get(0) if len(arguments.positional) == 1 else ():
        operands = iteration.contents(vm, value).known if isinstance(value, Instance) and value.items else []
    return constant(0) if constant(0) in operands else derived_from(*operands)


def _range(vm: Machine, arguments: Arguments) -> Values:
    is_once = arguments.positional == [constant(1)]
    return containers.new_sequence(vm, "tuple", Items([constant(0)], ())) if is_once else ANYTHING


INTRINSICS: dict[str, Intrinsic] = {
    "builtins.iter": _iter,
    "builtins.next": _next,
    "builtins.sorted": _unordered,
    "builtins.reversed": _unordered,
    "builtins.enumerate": _enumerate,
    "builtins.zip": _zip,
    "builtins.map": _map,
    "builtins.filter": _filter,
    "builtins.len": _len,
    **{f"builtins.{name}": _consume for name in ("sum", "any", "all", "max")},
    "builtins.min": _min,
    "builtins.range": _range,
}
