"""Decorators, and the calls that make classes."""

from __future__ import annotations

from functools import partial

from ...facts import Site
from ...state.arguments import Arguments
from ...state.machine import Intrinsic, Machine
from ...state.values import (
    ANYTHING,
    NONE,
    Class,
    Descriptor,
    Function,
    Instance,
    Library,
    Method,
    Note,
    Slots,
    Values,
    present,
    strings,
    union,
)
from .. import attributes, calls, classes, containers, functions, iteration

_FIELD = "dataclasses.Field"
_RECORD_INIT: Values = (Library("dataclasses.dataclass.__init__"),)


def _descriptor(kind: str, _vm: Machine, arguments: Arguments) -> Values:
    return (Descriptor(kind, arguments.get(0, "fget", ANYTHING), arguments.get(1, "fset")),)


def _with_setter(_vm: Machine, arguments: Arguments) -> Values:
    return tuple(d._replace(setter=arguments.get(1)) for d in arguments.get(0) if isinstance(d, Descriptor))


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
            vm.heap.note(wrapper, Note.CHANGED_UNSEEN, ANYTHING)
    return wrappers


def _cache(vm: Machine, arguments: Arguments) -> Values:
    given = arguments.get(0)
    likes = [value.function if isinstance(value, Method) else value for value in given]
    if wrappers := tuple(functions.wrap(vm, given, like) for like in likes if isinstance(like, Function)):
        return wrappers
    return (Library("functools.cache"),)


def _dataclass(vm: Machine, arguments: Arguments) -> Values:
    for cls in arguments.get(0):
        if isinstance(cls, Class) and "__init__" not in cls.attrs.slots:
            vm.heap.write(cls.attrs, "__init__", _RECORD_INIT)
    return arguments.get(0) or (Library("dataclasses.dataclass"),)


def _field(vm: Machine, arguments: Arguments) -> Values:
    field = containers.new(vm, "", _FIELD)
    field.arguments = dict(arguments.keywords.items())
    return (field,)


def _initialise_record(vm: Machine, arguments: Arguments) -> Values:
    """The `__init__` of a dataclass or named tuple."""
    for record in arguments.get(0):
        if isinstance(record, Instance) and isinstance(record.cls, Class):
            bases = [base for base in reversed(record.cls.mro) if isinstance(base, Class)]
            init_only: list[Values] = []
            for position, name in enumerate(dict.fromkeys(name for base in bases for name in base.fields), 1):
                values = arguments.get(position, name)
                if not values:
                    values = union(_default(vm, record.cls, name), arguments.more_keywords and ANYTHING) or ANYTHING
                if any(name in base.init_only for base in bases):
                    init_only.append(values)
                else:
                    vm.store(record.attrs, name, values)
                if record.shape == "tuple":
                    containers.append(vm, record, values)
            calls.call_special(vm, record, "__post_init__", Arguments(init_only))
    return NONE


def _default(vm: Machine, cls: Class, name: str) -> Values:
    defaults: list[Values] = []
    for value in attributes.in_bases(vm, cls.mro, name):
        if not (isinstance(value, Instance) and value.cls == Library(_FIELD)):
            defaults.append((value,))
        elif factory := value.arguments.get("default_factory"):
            # What the factory makes is at fault where the field is declared, not where the record is built.
            with vm.standing_at(value.site):
                defaults.append(calls.call(vm, factory, Arguments([])))
        else:
            defaults.append(value.arguments.get("default", ANYTHING))
    return union(*defaults)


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


def _type(vm: Machine, arguments: Arguments) -> Values:
    if len(arguments.positional) != 3:
        return union(*((value.cls,) if isinstance(value, Instance) else ANYTHING for value in arguments.get(0)))
    names, bases, namespace = arguments.positional
    slots = {key: present(values) for key, values in containers.mapping_slots(vm, namespace).items()}
    cls = _make_class(vm, names, iteration.iterate(vm, bases).each, slots)
    return (cls,) if cls else ANYTHING


INTRINSICS: dict[str, Intrinsic] = {
    **{f"builtins.{kind}": partial(_descriptor, kind) for kind in ("property", "staticmethod", "classmethod")},
    "functools.cached_property": partial(_descriptor, "cached_property"),
    "builtins.property.setter": _with_setter,
    "builtins.property.deleter": _first_argument,
    "contextlib.contextmanager": _first_argument,
    "contextlib.asynccontextmanager": _first_argument,
    "abc.abstractmethod": _first_argument,
    "typing.final": _first_argument,
    "typing.override": _first_argument,
    "functools.total_ordering": _first_argument,
    "functools.wraps": _wraps,
    "functools.wraps.apply": lambda vm, given: _take_name(vm, given.get(1), given.get(0)),
    "functools.update_wrapper": lambda vm, given: _take_name(vm, given.get(0), given.get(1, "wrapped", ANYTHING)),
    "functools.cache": _cache,
    "functools.lru_cache": _cache,
    "dataclasses.dataclass": _dataclass,
    "dataclasses.field": _field,
    "dataclasses.dataclass.__init__": _initialise_record,
    "typing.NamedTuple.__init__": _initialise_record,
    "typing.NamedTuple": _named_tuple,
    "collections.namedtuple": _named_tuple,
    **{base: partial(_enum, base) for base in classes.ENUMS},
    "builtins.type": _type,
    "types.MethodType": lambda _vm, given: tuple(Method(f, owner, "") for f in given.get(0) for owner in given.get(1)),
}
