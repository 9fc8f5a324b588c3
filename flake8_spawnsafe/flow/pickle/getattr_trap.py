"""The `__getattr__` trap: pickle asks an instance for hooks that it lacks, and only AttributeError means no."""

from __future__ import annotations

from .. import assumptions
from ..facts import Failure
from ..python import attributes, calls, classes, control
from ..state.alternatives import constant
from ..state.arguments import Arguments
from ..state.frames import DeadEnd
from ..state.machine import Machine
from ..state.values import ANYTHING, NONE, Class, Function, Instance, Library, Value, Values

_OBJECT_HAS_GETSTATE = (3, 11)
_REDUCE_THEMSELVES = ("collections.OrderedDict", "collections.defaultdict")


def failure_of(vm: Machine, instance: Instance) -> Failure | None:
    cls = instance.cls
    assert isinstance(cls, Class)
    owner = next((base for base in cls.mro if isinstance(base, Class) and "__getattr__" in base.attrs.slots), None)
    if owner is None or not _inherits_no_unseen_hook(vm, cls):
        return None
    hook = owner.attrs.slots["__getattr__"][0]
    cause = hook.site if isinstance(hook, Function) else owner.attrs.stored_at.get("__getattr__", owner.site)
    has_getstate = bool(attributes.in_bases(vm, cls.mro, "__getstate__"))
    has_state = has_getstate or bool(instance.attrs.slots)
    if has_state and not attributes.in_bases(vm, cls.mro, "__setstate__"):
        if outcome := _probe(vm, _blank(vm, cls), "__setstate__"):
            return _failure(Failure("getattr-trap", owner.qualname, cause), outcome, "__setstate__")
    reduces_itself = any(isinstance(base, Library) and base.name in _REDUCE_THEMSELVES for base in cls.mro)
    if (
        vm.pythons[0] < _OBJECT_HAS_GETSTATE
        and not has_getstate
        and not reduces_itself
        and not assumptions.objects.has_been_mended(hook)
    ):
        if outcome := _probe(vm, instance, "__getstate__"):
            failure = Failure("getattr-trap", owner.qualname, cause, versions="3.10 and older")
            return _failure(failure, outcome, "__getstate__")
    return None


def _blank(vm: Machine, cls: Class) -> Instance:
    """Unpickling calls `__new__`, but not `__init__`."""
    with vm.following_all():
        made = classes.new(vm, cls, Arguments([]))
    return next((value for value in made if isinstance(value, Instance)), None) or classes.blank(vm, cls)


def _inherits_no_unseen_hook(vm: Machine, cls: Class) -> bool:
    with vm.strictly():
        return classes.is_transparent(vm, cls)


def _probe(vm: Machine, instance: Instance, name: str) -> str:
    """The exception that every path raises, or what is returned and of no use. Empty if any path may be right."""

    def ask() -> Values:
        return calls.call(vm, attributes.of_class(vm, instance, "__getattr__"), Arguments([constant(name)]))

    with vm.heap.temporarily(), vm.strictly():
        try:
            answers = control.recover(vm, ask, "AttributeError", ANYTHING)
        except DeadEnd:
            return vm.uncaught
        if name == "__setstate__" and all(_fails_without_state(vm, answer) for answer in answers):
            return "a function"
        return "None" if answers == NONE else ""


def _fails_without_state(vm: Machine, answer: Value) -> bool:
    """A proxy makes a function for any name. Pickle calls it with the state, while the object is still empty."""
    try:
        if isinstance(answer, Function):
            calls.call(vm, (answer,), Arguments([ANYTHING]))
    except DeadEnd:
        return True
    return False


def _failure(failure: Failure, outcome: str, hook: str) -> Failure:
    if outcome == "RecursionError":
        does, error = "recurses", "RecursionError: maximum recursion depth exceeded"
    elif outcome == "None":
        does, error = "returns None", "TypeError: 'NoneType' object is not callable"
    elif outcome == "a function":
        does, error = "returns a function", ""
    else:
        does, error = f"raises {outcome}", f"{outcome}: {hook!r}"
    return failure._replace(problem=f"{does} on {hook}", error=error)
