"""Classes whose `__init__` is made from their fields. The catalogue describes attrs and pydantic in these terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from ....index.questions import annotated_with_a_validator
from ...state.alternatives import derived_from, strings, union
from ...state.arguments import Arguments
from ...state.machine import Intrinsic, Machine
from ...state.values import (
    ANYTHING,
    FALSE,
    NONE,
    TRUE,
    Class,
    Const,
    Descriptor,
    Function,
    Instance,
    Library,
    Slots,
    Value,
    Values,
)
from .. import attributes, calls, classes, containers

_POST_INIT = ("__post_init__", "__attrs_post_init__", "model_post_init")
_VALIDATOR = Library("spawnsafe.Validator")
_DEFAULTDICT = Library("collections.defaultdict")


def _dataclass(decorator: str, vm: Machine, arguments: Arguments) -> Values:
    for cls in arguments.get(0):
        if isinstance(cls, Class) and "__init__" not in cls.attrs.slots:
            vm.heap.write(cls.attrs, "__init__", (Library(f"{decorator}.__init__"),))
    return arguments.get(0) or (Library(decorator),)


def _field(vm: Machine, arguments: Arguments) -> Values:
    field = containers.new(vm, "", classes.FIELD.name)
    field.arguments = {
        name: values for name, values in arguments.keywords.items() if values != NONE or name == "default"
    }
    return (field,)


def _initialise_record(vm: Machine, arguments: Arguments, is_validated: bool = False) -> Values:
    for record in arguments.get(0):
        if isinstance(record, Instance) and isinstance(record.cls, Class):
            _fill(vm, record, record.cls, arguments, is_validated)
    return NONE


def _fill(vm: Machine, record: Instance, cls: Class, arguments: Arguments, is_validated: bool) -> None:
    bases = [base for base in reversed(cls.mro) if isinstance(base, Class)]
    validators = _validators_in(bases) if is_validated else []
    init_only: list[Values] = []
    position = 0
    for name in dict.fromkeys(name for base in bases for name in base.fields):
        declared = _declaration(vm, cls, name)
        field = declared.arguments if declared else {}
        position += field.get("init") != FALSE and field.get("kw_only") != TRUE
        values = _given(arguments, position, name, field)
        values = _validated(vm, cls, validators, name, values) if values and is_validated else values
        values = values or union(_default(vm, record, name), arguments.more_keywords and ANYTHING) or ANYTHING
        if declared and "converter" in field:
            values = _call_for(vm, declared, field["converter"], [values])
        if any(name in base.init_only for base in bases):
            init_only.append(values)
        else:
            vm.store(record.attrs, name, values)
            vm.observer.stored(record, name, values)
        if record.shape == "tuple":
            containers.append(vm, record, values)
    _initialise_library_fields(vm, record, arguments)
    for hook in _POST_INIT:
        calls.call_special(vm, record, hook, Arguments(init_only))
    for validator in (each for each in validators if each["names"] == NONE):
        calls.call(vm, validator["function"], Arguments([(record,)], ANYTHING))


def _validated(vm: Machine, cls: Class, validators: list[Slots], name: str, values: Values) -> Values:
    if any(name in annotated_with_a_validator(*base.site) for base in cls.mro if isinstance(base, Class)):
        return ANYTHING  # As in `Annotated[str, BeforeValidator(...)]`.
    own = [each for each in validators if not {name, "*"}.isdisjoint(strings(each["names"]))]
    early = [each for each in own if each["is_early"] == TRUE]
    for validator in (*reversed(early), *(each for each in own if each not in early)):
        given = [(cls,), values] if any(map(_takes_the_class, validator["function"])) else [values]
        values = calls.call(vm, validator["function"], Arguments(given, ANYTHING))
    return ANYTHING if any(map(_is_coerced, values)) else values


def _takes_the_class(function: Value) -> bool:
    return isinstance(function, Function) and [each.arg for each in function.node.args.args[:1]] == ["cls"]


def _is_coerced(value: Value) -> bool:
    """A view or a generator is read into a list, and a `defaultdict` into a plain one."""
    return isinstance(value, Instance) and bool(value.shape and (value.hazard or value.cls == _DEFAULTDICT))


def _validator(vm: Machine, arguments: Arguments) -> Values:
    """What stands in a class for a method that checks some fields, or with None for their names, the whole record."""
    validator = containers.new(vm, "", _VALIDATOR.name)
    functions = union(*(each.getter if isinstance(each, Descriptor) else (each,) for each in arguments.get(0)))
    validator.arguments = {"function": functions, "names": arguments.get(1), "is_early": arguments.get(2)}
    return (validator,)


def _validators_in(bases: list[Class]) -> list[Slots]:
    members = {name: values[0] for base in bases for name, values in base.attrs.slots.items()}
    found = (member for member in members.values() if isinstance(member, Instance) and member.cls == _VALIDATOR)
    return [each.arguments for each in found]


def _default_by_method(_vm: Machine, arguments: Arguments) -> Values:
    for field in arguments.get(0):
        if isinstance(field, Instance):
            field.arguments["default_method"] = arguments.get(1)
    return arguments.get(1)


def _rebuilt(vm: Machine, arguments: Arguments) -> Values:
    """A new record with the fields of the given one, but for those that are named."""
    results = []
    for record in arguments.get(0):
        if isinstance(record, Instance) and isinstance(record.cls, Class):
            fields = {name.lstrip("_"): values for name, values in _fields_of(vm, record)}
            given = dict.fromkeys(fields, ANYTHING) if arguments.more_keywords else fields
            results.append(classes.instantiate(vm, record.cls, Arguments([], keywords=given | arguments.keywords)))
        else:
            results.append(derived_from((record,)))
    return union(*results)


def _as_dict(is_converted: Callable[[Value], bool], vm: Machine, arguments: Arguments) -> Values:
    """What is converted becomes unknown."""
    records = [value for value in arguments.get(0) if isinstance(value, Instance) and isinstance(value.cls, Class)]
    if len(records) != len(arguments.get(0)) or arguments.keywords:
        return calls.call_unknown(vm, arguments)

    def converted(record: Instance) -> Slots:
        return {name: ANYTHING if any(map(is_converted, held)) else held for name, held in _fields_of(vm, record)}

    return tuple(containers.new(vm, "dict", slots=converted(record)) for record in records)


def _is_compound(value: Value) -> bool:
    return isinstance(value, Instance) and bool(value.shape or getattr(value.cls, "fields", None))


def _may_be_serialised(value: Value) -> bool:
    return not isinstance(value, Const)


def _fields_of(vm: Machine, record: Instance) -> Iterator[tuple[str, Values]]:
    names = (
        name for base in record.mro if isinstance(base, Class) for name in base.fields if name not in base.init_only
    )
    return ((name, attributes.get(vm, (record,), name)) for name in names)


def _initialise_library_fields(vm: Machine, record: Instance, arguments: Arguments) -> None:
    """A catalogued base that takes only keywords is a record too. The subclass's own fields go before its defaults."""
    if record.entry and record.entry.parameters.startswith("*,"):
        given = arguments.with_positional([(record,)])
        given.add_keywords(record.attrs.slots)
        calls.call(vm, attributes.in_bases(vm, [b for b in record.mro if isinstance(b, Library)], "__init__"), given)


def _given(arguments: Arguments, position: int, name: str, field: Slots) -> Values:
    if field.get("init") == FALSE:
        return ()
    return arguments.get(-1 if field.get("kw_only") == TRUE else position, name) or arguments.keyword(name.lstrip("_"))


def _declaration(vm: Machine, cls: Class, name: str) -> Instance | None:
    """Its `field(...)`."""
    fields = (value for value in attributes.in_bases(vm, cls.mro, name) if isinstance(value, Instance))
    return next((field for field in fields if field.cls == classes.FIELD), None)


def _default(vm: Machine, record: Instance, name: str) -> Values:
    return union(*(_default_from(vm, record, value) for value in attributes.in_bases(vm, record.mro, name)))


def _default_from(vm: Machine, record: Instance, declared: Value) -> Values:
    if not (isinstance(declared, Instance) and declared.cls == classes.FIELD):
        return (declared,)
    if method := declared.arguments.get("default_method"):
        return calls.call(vm, method, Arguments([(record,)]))
    if factory := declared.arguments.get("default_factory"):
        return _call_for(vm, declared, factory, [])
    return union(*(_default_from(vm, record, value) for value in declared.arguments.get("default", ANYTHING)))


def _call_for(vm: Machine, field: Instance, callees: Values, given: list[Values]) -> Values:
    """What a factory or a converter makes is at fault where the field is declared, not where the record is built."""
    with vm.standing_at(field.site):
        return calls.call(vm, callees, Arguments(given))


INTRINSICS: dict[str, Intrinsic] = {
    **{name: partial(_dataclass, name) for name in ("dataclasses.dataclass", "spawnsafe.validated_dataclass")},
    "spawnsafe.validated_dataclass.__init__": partial(_initialise_record, is_validated=True),
    "dataclasses.field": _field,
    "dataclasses.dataclass.__init__": _initialise_record,
    "typing.NamedTuple.__init__": _initialise_record,
    "typing.NamedTuple._replace": _rebuilt,
    "typing.NamedTuple._asdict": partial(_as_dict, _is_compound),
    **{f"{module}.asdict": partial(_as_dict, _is_compound) for module in ("dataclasses", "attr")},
    **{f"pydantic.BaseModel.{name}": partial(_as_dict, _may_be_serialised) for name in ("model_dump", "dict")},
    "dataclasses.replace": _rebuilt,
    "attr.evolve": _rebuilt,
    f"{classes.FIELD.name}.default": _default_by_method,
    "spawnsafe.validator": _validator,
    "spawnsafe.validate_fields": partial(_initialise_record, is_validated=True),
}
