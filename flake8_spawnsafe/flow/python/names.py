"""Variables: reading and binding a name, through local scopes, the module and the builtins."""

from __future__ import annotations

import ast
import builtins

from ... import limits
from ...syntax import mangle
from ..imports import modules
from ..libraries import calls as library_calls
from ..state.alternatives import TOO_MANY, present
from ..state.machine import Machine, Phase
from ..state.places import LibraryState, Member
from ..state.tracked import Tracked, narrowed
from ..state.values import ANYTHING, UNKNOWN, Instance, Library, Table, Unknown, Values

_BUILTINS: dict[str, Values] = {
    name: ANYTHING if name.startswith("__") and name != "__import__" else (Library(f"builtins.{name}"),)
    for name in (*dir(builtins), "exit", "quit")
}
_ADDED_BUILTINS = LibraryState("set-up", "installing the builtin `{}`")
"""The catalogue's entries name it in these very words."""


def load(vm: Machine, name: str) -> Values:
    frame = vm.frame
    scope = frame.scope
    while scope is not None:
        values = scope.table.slots.get(name)
        if values is not None:
            return present(values) or ANYTHING
        if scope.declared.get(name) is ast.Global:
            break
        scope = scope.parent
    if not frame.is_catalogue and (values := modules.load_global(vm, frame.module, name)):
        return values
    if frame.is_class_body and (private := mangle(name, frame.private)) != name:
        return load(vm, private)
    if name in _BUILTINS:
        return _BUILTINS[name]
    if frame.is_catalogue:
        return library_calls.named(vm, Library(name, is_module=True))
    if vm.would_catch("NameError"):
        return ANYTHING
    if vm.phase is Phase.WORKER:
        vm.observer.read_global(_ADDED_BUILTINS, name)
    else:
        vm.observer.found_unbound(name)
    return ANYTHING


def store(vm: Machine, name: str, values: Values | None) -> None:
    """None unbinds the name."""
    frame = vm.frame
    if values and len(values) >= limits.ALTERNATIVES and getattr(values[-1], "reason", None) is TOO_MANY:
        vm.hit_limit(f"the limit of {limits.ALTERNATIVES} alternatives in one variable")
    for value in values or ():
        if isinstance(value, Instance) and not value.variable and not frame.is_catalogue and name != "self":
            value.variable = "" if frame.scope and frame.scope.is_comprehension else name
    table = table_of(vm, name)
    if table is not frame.module.attrs:
        vm.heap.write(table, name, values)
        return
    if (
        table.place
        and values
        and vm.importing
        and len(values) == 1
        and isinstance(values[0], Unknown)
        and not values[0].place
    ):
        values = narrowed(values, (values[0]._replace(place=Member(table.place, name)),))
    modules.store_global(vm, frame.module, name, values)


def table_of(vm: Machine, name: str) -> Table:
    """Where an assignment to the name goes."""
    scope = vm.frame.scope
    if scope is None or (declared := scope.declared.get(name)) is ast.Global:
        return vm.frame.module.attrs
    if declared is ast.Nonlocal:
        while scope.parent is not None and name not in scope.table.slots:
            scope = scope.parent
    return scope.table


def widen(vm: Machine, name: str) -> None:
    """Allow for what earlier rounds of a loop may have assigned."""
    table = table_of(vm, name)
    values = table.slots.get(name)
    if values is None and vm.frame.function and table is not vm.frame.module.attrs:
        vm.heap.write(table, name, ANYTHING)  # Or the name would be looked up among the globals.
    elif values and UNKNOWN not in values and not any(isinstance(value, Instance) for value in values):
        vm.heap.write(table, name, (*values, UNKNOWN))
    elif type(values) is Tracked:
        vm.heap.write(table, name, tuple(values))
