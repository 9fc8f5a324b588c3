"""`unittest.mock.patch`, and through it pytest's `monkeypatch`: an attribute is replaced for a while."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...imports import modules
from ...state.alternatives import constant, strings, union
from ...state.arguments import Arguments
from ...state.machine import Intrinsic, Machine
from ...state.values import ANYTHING, NONE, SOME_OBJECT, Class, Const, Function, Instance, Values
from .. import attributes, classes, containers
from ..functions import PATCH


def _by_name(vm: Machine, arguments: Arguments) -> Values:
    owner, _, name = next(iter(strings(arguments.get(0, "target"))), "").rpartition(".")
    return _patch(vm, constant(owner), constant(name), arguments.get(1, "new")) if owner else ANYTHING


def _of_object(vm: Machine, arguments: Arguments) -> Values:
    return _patch(vm, arguments.get(0, "target"), arguments.get(1, "attribute"), arguments.get(2, "new"))


def _patch(vm: Machine, owners: Values, names: Values, new: Values) -> Values:
    patch = containers.new(vm, "", PATCH.name)
    patch.arguments = {"owners": owners, "names": names, "new": new or SOME_OBJECT}
    return (patch,)


def _start(vm: Machine, patch: Instance, _arguments: Arguments) -> Values:
    given = patch.arguments
    owners = union(
        *(modules.locate(vm, owner.value) if isinstance(owner, Const) else (owner,) for owner in given["owners"])
    )
    vm.facts.patches.add(patch.site)
    mark = vm.heap.mark()
    with vm.standing_at(patch.site):
        for name in strings(given["names"]):
            attributes.put(vm, owners, name, given["new"])
    vm.undoings[patch] = vm.heap.before(mark)
    return given["new"]


def _stop(vm: Machine, patch: Instance, _arguments: Arguments) -> Values:
    vm.heap.join(vm.heap.mark(), [vm.undoings.get(patch, {})])
    return NONE


def _decorate(_vm: Machine, patch: Instance, arguments: Arguments) -> Values:
    for value in arguments.get(0):
        methods = classes.methods_of(value) if isinstance(value, Class) else ()
        for function in (value, *(method for name, method in methods if name.startswith("test"))):
            if isinstance(function, Function):
                function.managers += (patch,)
    return arguments.get(0)


def _on_each(method: Callable[[Machine, Instance, Arguments], Values], vm: Machine, arguments: Arguments) -> Values:
    others = arguments.with_positional(arguments.positional[1:])
    return union(
        *(method(vm, patch, others) for patch in arguments.get(0) if isinstance(patch, Instance) and patch.arguments)
    )


_METHODS = {"__enter__": _start, "start": _start, "__exit__": _stop, "stop": _stop, "__call__": _decorate}
INTRINSICS: dict[str, Intrinsic] = {
    "unittest.mock.patch": _by_name,
    "unittest.mock.patch.object": _of_object,
    **{f"{PATCH.name}.{name}": partial(_on_each, method) for name, method in _METHODS.items()},
}
