"""Decorators, and the calls that make classes."""

from __future__ import annotations

from copy import copy
from functools import partial

from ...facts import COMPUTED_NAME, Site
from ...imports import registries
from ...state.alternatives import constant, constants, present, strings, union
from ...state.arguments import Arguments
from ...state.machine import Intrinsic, Machine
from ...state.values import (
    ANYTHING,
    NONE,
    Class,
    Const,
    Descriptor,
    Function,
    Instance,
    Library,
    Method,
    Slots,
    Value,
    Values,
)
from .. import classes, containers, enums, functions, iteration, metaclasses


def _descriptor(kind: str, _vm: Machine, arguments: Arguments) -> Values:
    return (Descriptor(kind, arguments.get(0, "fget", ANYTHING), arguments.get(1, "fset")),)


def _with_setter(_vm: Machine, arguments: Arguments) -> Values:
    return tuple(d._replace(setter=arguments.get(1)) for d in arguments.get(0) if isinstance(d, Descriptor))


def _with_deleter(_vm: Machine, arguments: Arguments) -> Values:
    return tuple(d._replace(deleter=arguments.get(1)) for d in arguments.get(0) if isinstance(d, Descriptor))


def _first_argument(_vm: Machine, arguments: Arguments) -> Values:
    return arguments.get(0)


def _wraps(_vm: Machine, arguments: Arguments) -> Values:
    originals = arguments.get(0, "wrapped", ANYTHING)
    return tuple(Method(Library("functools.wraps.apply"), original, "") for original in originals[:1])


def _take_name(vm: Machine, wrappers: Values, originals: Values) -> Values:
    for wrapper in wrappers:
        if isinstance(wrapper, Function):
            original = originals[0].function if isinstance(originals[0], Method) else originals[0]
            if isinstance(original, Function | Class):
                wrapper.named_after = getattr(original, "named_after", None) or original
                caller = vm.frame.caller or vm.frame
                wrapper.named_at = Site(caller.source, caller.node)
            else:
                wrapper.disguised = True
        elif isinstance(wrapper, Class):
            wrapper.disguised = True
        elif isinstance(wrapper, Instance):
            vm.store(wrapper.attrs, "__wrapped__", originals)
    return wrappers


def _enter_for_each_call(_vm: Machine, arguments: Arguments) -> Values:
    """A context manager is used as a decorator."""
    decorated = tuple(copy(value) for value in arguments.get(1) if isinstance(value, Function))
    for function in decorated:
        function.managers += arguments.get(0)
    return decorated


def _cache(vm: Machine, arguments: Arguments) -> Values:
    given = arguments.get(0)
    likes = [value.function if isinstance(value, Method) else value for value in given]
    if wrappers := tuple(functions.wrap(vm, given, like) for like in likes if isinstance(like, Function)):
        return wrappers
    return (Library("functools.cache"),)


def _make_class(vm: Machine, names: Values, bases: list[Values], slots: Slots) -> Class | None:
    if len(names) != 1 or not strings(names):
        return None
    cls = classes.create(vm, strings(names)[0], bases, slots)
    cls.made_in_function = vm.frame.function is not None
    return cls


def _named_tuple(vm: Machine, arguments: Arguments) -> Values:
    cls = _make_class(vm, arguments.get(0, "typename"), [(Library("typing.NamedTuple"),)], {})
    if cls is None or "module" in arguments.keywords:
        return ANYTHING
    cls.fields = _field_names(vm, arguments.get(1, "field_names", ANYTHING))
    return (cls,)


def _field_names(vm: Machine, given: Values) -> list[str]:
    """From one string, or from a sequence of strings or pairs."""
    items = [given] if strings(given) else iteration.iterate(vm, given).known
    firsts = (strings(item) or strings(union(*iteration.iterate(vm, item).known[:1])) for item in items)
    return [name for first in firsts for name in " ".join(first[:1]).replace(",", " ").split()]


def _enum(base: str, vm: Machine, arguments: Arguments) -> Values:
    members: Slots = dict.fromkeys(_field_names(vm, arguments.get(1, "names", ANYTHING)), ANYTHING)
    cls = _make_class(vm, arguments.get(0, "value"), [(Library(base),)], members)
    return (cls,) if cls and not arguments.keywords.keys() & {"module", "qualname"} else ANYTHING


def _sentinel(vm: Machine, arguments: Arguments) -> Values:
    """Pickle sends it by its name, as it does a class."""
    cls = _make_class(vm, arguments.get(0), [], {})
    return (cls,) if cls else ANYTHING


def _type(vm: Machine, arguments: Arguments) -> Values:
    if len(arguments.positional) != 3:
        return union(*map(_type_of, arguments.get(0)))
    names, bases, namespace = arguments.positional
    slots = {key: present(values) for key, values in containers.mapping_slots(vm, namespace).items()}
    if not constants(names) and not vm.importing:
        names = constant(COMPUTED_NAME)
    cls = _make_class(vm, names, iteration.iterate(vm, bases).each, slots)
    return (cls,) if cls else ANYTHING


def _type_of(value: Value) -> Values:
    if (value,) == NONE:
        return (Library("types.NoneType"),)
    if isinstance(value, Const) and value.type in (bool, int, float, str, bytes):
        return (Library(f"builtins.{value.type.__name__}"),)
    return (value.cls,) if isinstance(value, Instance) else ANYTHING


def _new_class(vm: Machine, _arguments: Arguments) -> Values:
    return present(vm.process.slots.get(metaclasses.NEW_CLASS))


def _subclasses(vm: Machine, arguments: Arguments) -> Values:
    found: list[Value] = []
    for cls in arguments.get(0):
        if isinstance(cls, Class):
            registries.define_subclasses(vm, cls)
            found += cls.subclasses.values()
    return containers.new_sequence(vm, "list", iteration.Items([], union(tuple(found)) or ANYTHING))


INTRINSICS: dict[str, Intrinsic] = {
    **{f"builtins.{kind}": partial(_descriptor, kind) for kind in ("property", "staticmethod", "classmethod")},
    "functools.cached_property": partial(_descriptor, "cached_property"),
    "builtins.property.setter": _with_setter,
    "builtins.property.deleter": _with_deleter,
    "contextlib.contextmanager": _first_argument,
    "contextlib.asynccontextmanager": _first_argument,
    "builtins.generator.__call__": _enter_for_each_call,
    "contextlib.ContextDecorator.__call__": _enter_for_each_call,
    "abc.abstractmethod": _first_argument,
    "typing.final": _first_argument,
    "typing.override": _first_argument,
    "functools.total_ordering": _first_argument,
    "functools.wraps": _wraps,
    "functools.wraps.apply": lambda vm, given: _take_name(vm, given.get(1), given.get(0)),
    "functools.update_wrapper": lambda vm, given: _take_name(vm, given.get(0), given.get(1, "wrapped", ANYTHING)),
    "functools.cache": _cache,
    "functools.lru_cache": _cache,
    "typing.NamedTuple": _named_tuple,
    "collections.namedtuple": _named_tuple,
    **{base.name: partial(_enum, base.name) for base in enums.BASES},
    "builtins.sentinel": _sentinel,
    "builtins.type": _type,
    **dict.fromkeys(("builtins.type.__new__", "abc.ABCMeta.__new__"), _new_class),
    "builtins.type.__subclasses__": _subclasses,
    "types.MethodType": lambda _vm, given: tuple(Method(f, owner, "") for f in given.get(0) for owner in given.get(1)),
}
