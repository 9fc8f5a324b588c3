"""Pickle sends a function or class as its name, and looks that name up at both ends."""

from __future__ import annotations

import ast

from ...index.questions import attributes_assigned, passed_on
from ...syntax import defaults, dotted, find, is_private, mangle
from ..facts import COMPUTED_NAME, Failure, Kind
from ..imports import modules
from ..python import attributes, classes
from ..state.alternatives import is_module, union
from ..state.machine import Machine
from ..state.values import ANYTHING, Class, Definition, Descriptor, Function, Instance, Library, Method, Unknown, Values

_MANGLES_NAMES = (3, 15)


def failure_of(vm: Machine, definition: Function | Class) -> Failure | None:
    """Why the parent cannot send the definition."""
    named = name_giver(definition)
    name = named.qualname.rpartition(".")[2]
    if named.disguised:
        return None
    if name == COMPUTED_NAME:
        return Failure("guarded", name, named.site)
    if name == "<lambda>":
        return _nested("lambda", "lambda", named)
    if "<locals>" in named.qualname:
        if isinstance(definition, Class):
            return _nested("local-class", name, named)
        return _nested("wrapper" if definition.is_wrapper else "local-function", name, named)
    if vm.pythons[0] < _MANGLES_NAMES and (private := next(filter(is_private, named.qualname.split(".")[1:]), "")):
        return Failure("private-member", private, named.site)
    found = look_up(vm, named)
    if definition in found or any(isinstance(value, Unknown) for value in found):
        return None
    if any(isinstance(value, Descriptor) for value in found):  # A static method inside a `singledispatchmethod`.
        return Failure("dispatcher", named.qualname, named.site)
    if isinstance(definition, Class) and definition.made_in_function:
        return _nested("local-class", name, named)
    if named is not definition:
        assert isinstance(definition, Function)
        return Failure("renamed", named.qualname, definition.named_at or definition.site)
    return Failure("replaced" if found else "unbound", named.qualname, named.site)


def failure_of_method(vm: Machine, method: Method) -> Failure | None:
    """A bound method is sent as its object and the function's own name, which the worker then looks up."""
    function = method.function
    if isinstance(function, Function) and _is_dispatched(vm, method):
        return Failure("dispatcher", name_giver(function).qualname, name_giver(function).site)
    if not isinstance(function, Function) or function.disguised:
        return None
    if isinstance(function.node, ast.Lambda):
        return Failure("lambda", "lambda", function.site)
    name = name_giver(function).qualname.rpartition(".")[2]
    if name == method.attribute:
        return None
    if is_private(name):  # multiprocessing does not mangle it, even where pickle does.
        return Failure("private-method", name, function.site)
    with vm.strictly():
        is_lost = attributes.has(vm, method.receiver, name) is False
    return (
        _nested("wrapper" if "<locals>" in function.qualname else "loose-method", name, function) if is_lost else None
    )


def _is_dispatched(vm: Machine, method: Method) -> bool:
    """What a `singledispatchmethod` gives is no bound method, but a function that has taken the method's name."""
    bases = method.receiver.mro if isinstance(method.receiver, Instance | Class) else []
    for found in attributes.in_bases(vm, bases, method.attribute):
        if isinstance(found, Descriptor) and found.kind == "singledispatchmethod":
            return method.function in union(*(v.getter if isinstance(v, Descriptor) else (v,) for v in found.getter))
    return False


def name_giver(definition: Function | Class) -> Definition:
    return (definition.named_after if isinstance(definition, Function) else None) or definition


def look_up(vm: Machine, named: Definition) -> Values:
    """What stands under the definition's name now. Empty if nothing does."""
    names = named.qualname.split(".")
    found = modules.load_global(vm, named.module, names[0])
    may_be_made_on_request = not found and isinstance(named, Class) and named.made_in_function
    if may_be_made_on_request and modules.load_global(vm, named.module, "__getattr__"):
        return ANYTHING
    for name in map(mangle, names[1:], names):
        members = union(*(attributes.in_bases(vm, o.mro, name) if isinstance(o, Class) else (o,) for o in found))
        found = union(*(value.getter if isinstance(value, Descriptor) else (value,) for value in members))
    return found


def values_to_bind(vm: Machine, function: Function) -> dict[str, Values]:
    """What `functools.partial` would have to carry in the place of the function's closure."""
    captured = _held_by(function)
    parts = {name: name.partition(".") for name in _names_to_bind(function)}
    return {
        name: attributes.get(vm, captured[owner], last) if last else captured[owner]
        for name, (owner, _, last) in parts.items()
    }


def _held_by(definition: Definition) -> dict[str, Values]:
    """What it captures, also as a default, as in `lambda item, scale=scale: ...`."""
    if not isinstance(definition, Function):
        return definition.captured()
    kept = {name for name, default in defaults(definition.node).items() if dotted(default) == name}
    return definition.captured() | {name: values for name, values in definition.defaults.items() if name in kept}


def _names_to_bind(definition: Definition) -> tuple[str, ...]:
    """To bind `self` would drag the whole object along, so its attributes stand in for it where they can.

    What was imported is imported again.
    """
    imports = definition.site.source.outline.imports
    names = [
        name
        for name, values in _held_by(definition).items()
        if not all(is_module(value) or (name in imports and isinstance(value, Library | Class)) for value in values)
    ]
    if "self" in names and isinstance(definition, Function) and "self" not in passed_on(*definition.site):
        asked = [node for node in find(definition.node, ast.Attribute) if dotted(node.value) == "self"]
        called = {call.func for call in find(definition.node, ast.Call)}
        changing = _set_after_construction(definition)
        if all(isinstance(node.ctx, ast.Load) and node not in called and node.attr not in changing for node in asked):
            names[names.index("self") : names.index("self") + 1] = dict.fromkeys(map(dotted, asked))
    return tuple(names)


def _set_after_construction(function: Function) -> set[str]:
    """A value that is bound early would miss these changes."""
    methods = (each for cls in function.owner for each in classes.methods_of(cls))
    later = (method.original for name, method in methods if name != "__init__")
    return {name for method in later for name in attributes_assigned(*method.site)}


def _nested(kind: Kind, name: str, definition: Definition) -> Failure:
    return Failure(kind, name, definition.site, qualname=definition.qualname, captures=_names_to_bind(definition))
