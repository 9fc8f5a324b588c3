"""Objects that pickle sends and then cannot put together again, because it calls their class in its own way."""

from __future__ import annotations

from ..facts import Failure
from ..python import attributes, calls, classes
from ..state.alternatives import constant
from ..state.arguments import Arguments
from ..state.frames import DeadEnd
from ..state.machine import Machine
from ..state.values import ANYTHING, UNKNOWN, Class, Function, Instance, Library

_CALLED_WITH = {"collections.OrderedDict": 0, "collections.defaultdict": 1, "collections.Counter": 1}
"""The bases whose `__reduce__` calls the class, and with how many arguments."""
_IMMUTABLE = ("builtins.tuple", "builtins.str", "builtins.int", "builtins.float", "builtins.bytes")
"""Their `__getnewargs__` gives the value as one argument."""
_TRANSPARENT = (*_CALLED_WITH, *_IMMUTABLE, "builtins.dict", "builtins.list")


def sends_attributes(instance: Instance) -> bool:
    if not isinstance(instance.cls, Class):
        return True
    return not {"collections.defaultdict", "collections.Counter"} & _library_bases(instance.cls)


def failure_of(vm: Machine, instance: Instance) -> Failure | None:
    cls = instance.cls
    assert isinstance(cls, Class)
    bases = _library_bases(cls)
    if not (bases & _CALLED_WITH.keys() or _own(vm, cls, "__new__") or (cls.shape and _own(vm, cls, "__setitem__"))):
        return None
    # Any other base may have a hook that puts things right.
    if UNKNOWN in cls.mro or not all(name in _TRANSPARENT or _is_plain(vm, name) for name in bases):
        return None
    given = next((_CALLED_WITH[name] for name in _CALLED_WITH if name in bases), None)
    if given is not None:
        return _of_call(vm, cls, "__init__", given)
    has_hook = _own(vm, cls, "__getnewargs__") or _own(vm, cls, "__getnewargs_ex__")
    failure = None if has_hook else _of_call(vm, cls, "__new__", int(not bases.isdisjoint(_IMMUTABLE)))
    return failure or _of_items(vm, instance)


def _of_call(vm: Machine, cls: Class, method: str, given: int) -> Failure | None:
    function = _own(vm, cls, method)
    if function is None or function.disguised or function.is_wrapper:
        return None
    signature = function.node.args
    positional = [parameter.arg for parameter in (*signature.posonlyargs, *signature.args)][1:]
    unfilled = (*positional[given:], *(parameter.arg for parameter in signature.kwonlyargs))
    what = f"{cls.qualname}.{method}"
    fix = (
        "give the class a __getnewargs__ that returns its arguments"
        if method == "__new__"
        else "add a __reduce__ that returns (the class, its arguments, self.__dict__, None, iter(self.items()))"
    )
    if missing := [name for name in unfilled if name not in function.defaults]:
        problem, error = (
            f"is called without {missing[0]}",
            f"TypeError: {what}() missing 1 required positional argument: {missing[0]!r}",
        )
    elif given > len(positional) and not signature.vararg:
        problem, error = (
            "is called with an argument that it does not take",
            f"TypeError: {what}() takes 1 positional argument but 2 were given",
        )
    else:
        return None
    return Failure("cannot-be-rebuilt", what, function.site, problem=problem, fix=fix, error=error)


def _of_items(vm: Machine, instance: Instance) -> Failure | None:
    """A dictionary gets its items back before its attributes."""
    cls = instance.cls
    assert isinstance(cls, Class)
    hook = _own(vm, cls, "__setitem__")
    if hook is None or cls.shape != "dict" or not (instance.items and instance.items.slots):
        return None
    with vm.heap.temporarily(), vm.strictly():
        try:
            for blank in classes.new(vm, cls, Arguments([])):
                calls.call(vm, (hook,), Arguments([(blank,), constant("key"), ANYTHING]))
            return None
        except DeadEnd:
            if vm.uncaught != "AttributeError":
                return None
    return Failure(
        "cannot-be-rebuilt",
        f"{cls.qualname}.__setitem__",
        hook.site,
        problem="reads an attribute that is not yet restored",
        fix="set that attribute in __new__, which runs before the items are put back",
        error=f"AttributeError: {cls.qualname!r} object has no attribute ...",
    )


def _own(vm: Machine, cls: Class, name: str) -> Function | None:
    return next((value for value in attributes.in_bases(vm, cls.mro, name) if isinstance(value, Function)), None)


def _library_bases(cls: Class) -> set[str]:
    return {base.name for base in cls.mro if isinstance(base, Library)}


def _is_plain(vm: Machine, name: str) -> bool:
    entry = vm.catalog.entry(name)
    return entry is not None and entry.role not in ("", "opaque")
