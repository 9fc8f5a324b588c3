"""Objects that pickle sends and then cannot put together again, because it calls their class in its own way."""

from __future__ import annotations

from ...index.questions import uses_of_self
from ..facts import Failure
from ..python import attributes, calls, classes, iteration
from ..state.alternatives import constant, strings
from ..state.arguments import Arguments
from ..state.frames import DeadEnd
from ..state.machine import Machine
from ..state.values import ANYTHING, UNKNOWN, Class, Function, Instance, Library, Values

_CALLED_WITH = {"collections.OrderedDict": 0, "collections.defaultdict": 1, "collections.Counter": 1}
"""The bases whose `__reduce__` calls the class, and with how many arguments."""
_IMMUTABLE = ("builtins.tuple", "builtins.str", "builtins.int", "builtins.float", "builtins.bytes")
"""Their `__getnewargs__` gives the value as one argument."""
_STATE_HOOKS = ("__getstate__", "__setstate__")
_TRANSPARENT = (*_CALLED_WITH, *_IMMUTABLE, "builtins.dict", "builtins.list")


def sends_attributes(instance: Instance) -> bool:
    if not isinstance(instance.cls, Class):
        return True
    return not {"collections.defaultdict", "collections.Counter"} & _library_bases(instance.cls)


def is_sent_with_its_objects(vm: Machine, cls: Class) -> bool:
    """Otherwise a `__reduce__` may name something else."""
    is_known = UNKNOWN not in cls.mro and all(_is_plain(vm, name) for name in _library_bases(cls))
    return is_known and not any(attributes.in_bases(vm, cls.mro, hook) for hook in ("__reduce__", "__reduce_ex__"))


def failure_of(vm: Machine, instance: Instance) -> Failure | None:
    cls = instance.cls
    assert isinstance(cls, Class)
    bases = _library_bases(cls)
    hooks = ("__new__", "__setitem__" if cls.shape else "__setattr__")
    if not (bases & _CALLED_WITH.keys() or any(_own(vm, cls, name) for name in hooks)):
        return None
    # Any other base may have a hook that puts things right.
    if UNKNOWN in cls.mro or not all(name in _TRANSPARENT or _is_plain(vm, name) for name in bases):
        return None
    given = next((_CALLED_WITH[name] for name in _CALLED_WITH if name in bases), None)
    if given is not None:
        return _of_call(vm, cls, "__init__", given)
    has_hook = _own(vm, cls, "__getnewargs__") or _own(vm, cls, "__getnewargs_ex__")
    failure = None if has_hook else _of_call(vm, cls, "__new__", int(not bases.isdisjoint(_IMMUTABLE)))
    return failure or _of_items(vm, instance, cls) or _of_slots(vm, instance, cls)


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


def _of_items(vm: Machine, instance: Instance, cls: Class) -> Failure | None:
    """A dictionary gets its items back through `__setitem__`, and before its attributes."""
    hook = _own(vm, cls, "__setitem__")
    if hook is None or cls.shape != "dict" or not (instance.items and instance.items.slots):
        return None
    failure = Failure("cannot-be-rebuilt", f"{cls.qualname}.__setitem__", hook.site)
    if _raised_on_a_blank(vm, cls, hook, constant("key")) == "AttributeError" and uses_of_self(*hook.site):
        return failure._replace(
            problem="reads an attribute that is not yet restored",
            fix="set that attribute in __new__, which runs before the items are put back",
            error=f"AttributeError: {cls.qualname!r} object has no attribute ...",
        )
    if raised := _raised_on_a_blank(vm, cls, hook, ANYTHING):
        fix = "add a __reduce__ that returns (type(self), (dict(self),))"
        return failure._replace(problem="refuses the items that pickle puts back", fix=fix, error=f"{raised}: ...")
    return None


def _of_slots(vm: Machine, instance: Instance, cls: Class) -> Failure | None:
    """Unlike other attributes, those in `__slots__` are put back through `__setattr__`."""
    hook, declared = _own(vm, cls, "__setattr__"), attributes.in_bases(vm, cls.mro, "__slots__")
    if not (hook and declared) or any(attributes.in_bases(vm, cls.mro, name) for name in _STATE_HOOKS):
        return None
    names = [name for name in strings(iteration.iterate(vm, declared).any) if name in instance.attrs.slots]
    raised = [_raised_on_a_blank(vm, cls, hook, constant(name)) for name in names]
    if not (raised and all(raised)):
        return None
    return Failure(
        "cannot-be-rebuilt",
        f"{cls.qualname}.__setattr__",
        hook.site,
        problem="refuses the slots that pickle puts back",
        fix="add a __reduce__ that returns (the class, its arguments)",
        error=f"{raised[0]}: ...",
    )


def _raised_on_a_blank(vm: Machine, cls: Class, hook: Function, key: Values) -> str:
    """Empty unless the hook raises on every path."""
    with vm.heap.temporarily(), vm.strictly():
        try:
            for blank in classes.new(vm, cls, Arguments([])):
                calls.call(vm, (hook,), Arguments([(blank,), key, ANYTHING]))
        except DeadEnd:
            return vm.uncaught
    return ""


def _own(vm: Machine, cls: Class, name: str) -> Function | None:
    return next((value for value in attributes.in_bases(vm, cls.mro, name) if isinstance(value, Function)), None)


def _library_bases(cls: Class) -> set[str]:
    return {base.name for base in cls.mro if isinstance(base, Library)}


def _is_plain(vm: Machine, name: str) -> bool:
    entry = vm.catalog.entry(name)
    return entry is not None and entry.role not in ("", "opaque")
