"""Libraries: what is outside the project does what the catalogue says, and is otherwise unknown."""

from __future__ import annotations

import sys
from functools import lru_cache

from ...catalog.schema import Entry, Unpicklable
from .. import assumptions
from ..python import calls, containers
from ..state.alternatives import constant, union
from ..state.arguments import Arguments
from ..state.machine import Machine
from ..state.places import LibraryState
from ..state.values import (
    ANYTHING,
    NO_REASON,
    NONE,
    REST,
    Class,
    Instance,
    Library,
    Method,
    Reason,
    Slots,
    Table,
    Unknown,
    Value,
    Values,
)
from . import expressions as library_expressions

_SOME_DATASET = Library("builtins._any.dataset")


def named(vm: Machine, library: Library) -> Values:
    """What a dotted name stands for."""
    entry = vm.catalog.entry(library.name)
    if entry is None:
        module, _, last = library.name.rpartition(".")
        if module and last.isupper():
            if not vm.catalog.describes(module.partition(".")[0]):
                return ANYTHING
            if not vm.catalog.lists(library.name):  # A class may be named in capitals too.
                return (Unknown(constant_name=last),)
        return (library,)
    if entry.form == "value":
        return _call_entry(vm, library, entry, Arguments([]))
    return (library._replace(is_module=True),) if entry.form == "module" else (library,)


def attribute(vm: Machine, owner: Library, name: str) -> Values:
    if name == "__dict__":
        return (Library(f"{owner.name}.*"),)
    return named(vm, Library(vm.catalog.canonical(f"{owner.name}.{name}"), False, owner.context))


def set_attribute(vm: Machine, owner: Library, name: str, values: Values | None) -> None:
    qualified = vm.catalog.canonical(f"{owner.name}.{name}")
    vm.imports.replaced_names.add(qualified)
    if not qualified.startswith(vm.catalog.listed("inherited")):
        vm.observer.wrote_global(LibraryState("attribute", owner.name), name, values or (), (Library(qualified),))


def has_method(vm: Machine, class_name: str, name: str) -> bool:
    if f"{class_name}.{name}" in vm.intrinsics:
        return True
    entry = vm.catalog.entry(class_name)
    return entry is not None and (_member(entry, name) is not None or (name == "__init__" and bool(entry.parameters)))


def _member(entry: Entry, name: str) -> Entry | None:
    """`__getattr__` stands for each public attribute that is not listed."""
    return entry.methods.get(name) or (None if name.startswith("_") else entry.methods.get("__getattr__"))


def bind(vm: Machine, value: Library, owner: Instance | Class, name: str) -> Values:
    """A library's value that was found on the owner's class."""
    class_name, _, method_name = value.name.rpartition(".")
    if not has_method(vm, class_name, method_name):
        return (value,)
    entry = vm.catalog.entry(class_name)
    member = _member(entry, method_name) if entry else None
    if member and member.name == "__getattr__":
        # It may have been set under an unknown name, or in a subclass by code that was not followed.
        is_plain = isinstance(owner, Instance) and isinstance(owner.cls, Library) and REST not in owner.attrs.slots
        return _call_method(vm, owner, member, Arguments([constant(name)])) if is_plain else ANYTHING
    form = member.form if member else "call"
    if form == "classmethod":
        return (Method(value, owner.cls if isinstance(owner, Instance) else owner, name),)
    if isinstance(owner, Class):
        return (value,)
    return call(vm, value, Arguments([(owner,)])) if form == "value" else (Method(value, owner, name),)


def call(vm: Machine, callee: Library, arguments: Arguments) -> Values:
    if intrinsic := vm.intrinsics.get(callee.name):
        return intrinsic(vm, arguments) or ANYTHING
    if entry := vm.catalog.entry(callee.name):
        return _call_entry(vm, callee, entry, arguments)
    class_name, _, name = callee.name.rpartition(".")
    if arguments.positional and has_method(vm, class_name, name) and (entry := vm.catalog.entry(class_name)):
        receivers, *others = arguments.positional
        arguments = arguments.with_positional(others)
        if name == "__init__":
            for receiver in receivers:
                if isinstance(receiver, Instance):
                    _construct(vm, receiver, callee, entry, library_expressions.bind(vm, entry, arguments))
            return NONE
        if method := entry.methods.get(name):
            return union(*(_call_method(vm, receiver, method, arguments) for receiver in receivers))
    vm.observer.called_unknown(callee, arguments)
    calls.call_unknown(vm, arguments)
    package = callee.name.partition(".")[0]
    result = _result_of(callee.name, package in sys.stdlib_module_names or vm.catalog.describes(package))
    if transforms := assumptions.objects.kept_transforms(name, arguments):
        # The unknown value stands for all else that the object holds.
        return (Instance(_SOME_DATASET, vm.site(), vm.table({**transforms, REST: result}, "attributes")),)
    return result


@lru_cache(maxsize=4096)
def _result_of(callee: str, is_catalogued_package: bool) -> Values:
    """What a call gives that has no entry. A catalogued package has been searched for values that do not pickle."""
    name = callee.rpartition(".")[2]
    reason = NO_REASON if is_catalogued_package else Reason.of(f"it comes from {callee}, which is not catalogued")
    is_object = name[:1].isupper()
    return (Unknown(truth=is_object or None, is_result=not is_object and name != "get", reason=reason),)


def _call_entry(vm: Machine, callee: Library, entry: Entry, arguments: Arguments) -> Values:
    variables = library_expressions.bind(vm, entry, arguments)
    variation = vm.observer.library_called(callee, entry, arguments, variables)
    if not _makes_object(entry):
        return _perform(vm, entry, variables) or variation
    if entry.unpicklable and (hazard := _hazard_for(vm, entry.unpicklable, variables)) is not entry.unpicklable:
        entry = entry._replace(unpicklable=hazard)
    instance = Instance(Library(callee.name), vm.site(), vm.table({}, "attributes"))
    instance.entry = entry
    if entry.unpicklable:
        vm.note_way_outside_loops()
    if isinstance(variation[0], Unknown) and variation[0].varies:
        instance.varies = variation
    return _construct(vm, instance, callee, entry, variables) or (instance,)


def _hazard_for(vm: Machine, hazard: Unpicklable, variables: Slots) -> Unpicklable | None:
    if not library_expressions.applies(vm, hazard, variables):
        return None
    for case in hazard.cases:
        outcome = library_expressions.decide(vm, case.when, variables)
        if outcome is not False:  # A later case counts on the earlier ones being ruled out.
            return hazard._replace(**case.changes) if outcome else hazard
    return hazard


def _makes_object(entry: Entry) -> bool:
    describes_one = entry.keeps or entry.role or entry.unpicklable or entry.per_process or entry.methods
    return entry.workers is not None or (bool(describes_one) and not entry.returns)


def _construct(vm: Machine, instance: Instance, callee: Library, entry: Entry, variables: Slots) -> Values:
    vm.imports.library_entries.add(entry.name)
    variables["self"] = (instance,)
    instance.arguments = {**instance.arguments, **variables}
    _keep(vm, instance.attrs, entry, variables)
    if entry.workers:
        # The class decides how the workers start, whichever base's constructor it calls.
        contexts = (base.context for base in instance.mro if isinstance(base, Library) and base.context)
        instance.entry, instance.context = entry, next(contexts, callee.context)
    vm.observer.library_built(instance, entry)
    return _perform(vm, entry, variables, instance)


def _call_method(vm: Machine, receiver: Value, method: Entry, arguments: Arguments) -> Values:
    if not isinstance(receiver, Instance | Class):
        return calls.call_unknown(vm, arguments)
    instance = receiver if isinstance(receiver, Instance) else None
    variables: Slots = library_expressions.variables_of(vm, instance) if instance else {"self": (receiver,)}
    variables.update(library_expressions.bind(vm, method, arguments))
    variation = vm.observer.library_called(None, method, arguments.after((receiver,)), variables)
    _keep(vm, receiver.attrs, method, variables, adds=True)
    if instance and method.keeps:
        vm.observer.filled(instance, union(*arguments.all()))
    return _perform(vm, method, variables, instance) or variation


def _keep(vm: Machine, table: Table, entry: Entry, variables: Slots, adds: bool = False) -> None:
    for parameter, attribute_name in library_expressions.kept(entry):
        values = variables.get(parameter, ANYTHING)
        if attribute_name:
            vm.store(table, attribute_name, union(table.slots.get(attribute_name, ()), values) if adds else values)
        else:
            for key, contents in containers.mapping_slots(vm, values).items():
                vm.store(table, key, ANYTHING if key is REST else contents)


def _perform(vm: Machine, entry: Entry, variables: Slots, owner: Instance | None = None) -> Values:
    """Empty if the entry does not say what it returns."""
    for text in entry.does:
        library_expressions.evaluate(vm, text, variables)
    if owner:
        vm.observer.library_acted(owner, entry, variables)
    return library_expressions.evaluate(vm, entry.returns, variables) if entry.returns else ()
