"""Functions that a worker gives to code which is not followed, as in `frame.apply(score)`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from ...index.reach import Words
from .. import assumptions
from ..python import calls
from ..state.arguments import Arguments
from ..state.frames import DeadEnd
from ..state.machine import Machine
from ..state.values import SOME_RESULT, Function, Instance, Library, Method, Value

_PARTIAL = Library("functools.partial")


def run(vm: Machine, callee: Value, given: Arguments, lacking: Words) -> None:
    """Those that may read or set what the worker lacks. When they are called is not known, so they leave no trace."""
    for callback in chain(*given.all()):
        is_concerned = any(vm.reach.has_one_of(lacking, *function.site) for function in _functions_behind(callback))
        if is_concerned and not vm.budget.is_spent and assumptions.losses.calls_back(callee, vm.frame.node):
            with vm.heap.temporarily(), vm.on_a_detour(), vm.in_doubt(), suppress(DeadEnd):
                calls.call(vm, (callback,), _arguments_for(callback))


def _functions_behind(value: Value) -> Iterator[Function]:
    if isinstance(value, Function):
        yield from value.layers
    elif isinstance(value, Method):
        yield from _functions_behind(value.function)
    elif isinstance(value, Instance) and value.cls == _PARTIAL:
        yield from chain(*map(_functions_behind, value.arguments.get("func", ())))


def _arguments_for(callback: Value) -> Arguments:
    """One for each parameter: the unknown code may pass any on, and a default may stand for a global."""
    function = callback.function if isinstance(callback, Method) else callback
    if not isinstance(function, Function):
        return Arguments([], SOME_RESULT)
    signature = function.node.args
    count = len(signature.posonlyargs + signature.args) - isinstance(callback, Method)
    return Arguments([SOME_RESULT] * count, SOME_RESULT, {each.arg: SOME_RESULT for each in signature.kwonlyargs})
