"""Making, joining and looking into the alternatives that a variable holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from ... import limits
from ...project.configured import Configured
from .skips import Skips
from .values import (
    ANYTHING,
    FALSE,
    MISSING,
    SIMPLE,
    SOME_OBJECT,
    TRUE,
    UNKNOWN,
    Class,
    Const,
    Function,
    Instance,
    Library,
    Method,
    Module,
    Note,
    Reason,
    Unknown,
    Value,
    Values,
    Varies,
)

_new = tuple.__new__  # Three times as quick as a named tuple's own constructor.
TOO_MANY = Reason.of(f"it is past the limit of {limits.ALTERNATIVES} alternatives")


def constant(value: object) -> Values:
    if isinstance(value, str | bytes) and len(value) > limits.STRING_LENGTH:
        return SOME_OBJECT
    return (_new(Const, (value, str if type(value) is Configured else type(value))),)


def boolean(outcome: bool | None) -> Values:
    return ANYTHING if outcome is None else TRUE if outcome else FALSE


def union(*alternatives: Values) -> Values:
    """All the alternatives, widened to unknown when they are too many: constants go first, and suspects last."""
    if len(alternatives) == 1 and len(alternatives[0]) == 1:
        return alternatives[0]
    joined = alternatives[0] + alternatives[1] if len(alternatives) == 2 else tuple(chain(*alternatives))
    if len(joined) < 2:
        return joined
    if len(joined) == 2:
        return joined[:1] if joined[0] == joined[1] else joined
    merged = tuple(dict.fromkeys(joined))
    if len(merged) <= limits.CONSTANTS:
        return merged
    objects = [value for value in merged if not isinstance(value, Const | Unknown)]
    if len(merged) - len(objects) <= limits.CONSTANTS and len(merged) <= limits.ALTERNATIVES:
        return merged
    widened = Unknown(skipped=skips_in(merged))
    if len(objects) >= limits.ALTERNATIVES:
        objects.sort(key=partial(_is_suspect, {}, 2), reverse=True)
        dropped = (value for value in objects[limits.ALTERNATIVES - 1 :] if isinstance(value, Instance))
        skips = skips_in(chain((widened,), *(value.note(Note.SKIPPED_CALLS) for value in dropped)))
        widened = Unknown(skipped=skips, reason=TOO_MANY)
    return (*objects[: limits.ALTERNATIVES - 1], widened)


def varies_by_process(values: Iterable[Value]) -> bool:
    return any(isinstance(value, Unknown) and value.varies is Varies.PROCESS for value in values)


def varies_by_platform(values: Iterable[Value]) -> bool:
    return any(isinstance(value, Unknown) and value.varies is Varies.PLATFORM for value in values)


def skips_in(values: Iterable[Value]) -> Skips:
    skips = 0
    for value in values:
        if type(value) is Unknown:
            skips |= value.skipped
    return skips


def skips_hiding_objects(values: Iterable[Value]) -> Skips:
    """Those behind a plain value cannot bring a hazard."""
    return skips_in(value for value in values if type(value) is Unknown and not value.is_plain)


def is_suspect(value: Value, depth: int = 2) -> bool:
    """Whether the value holds, or may make, something that does not pickle."""
    return _is_suspect({}, depth, value)


def _is_suspect(known: dict[tuple[Instance, int], bool], depth: int, value: Value) -> bool:
    if isinstance(value, Method):
        return _is_suspect(known, depth, value.receiver)
    if isinstance(value, Function | Class):
        return "<" in value.qualname or (isinstance(value, Class) and value.may_hold_a_hazard())
    if not isinstance(value, Instance):
        return False
    if value.hazard or (isinstance(value.cls, Class) and value.cls.is_unusual):
        return True
    if depth and (value, depth) not in known:
        parts = [part for part in parts_of(value) if type(part) not in SIMPLE]
        known[value, depth] = any(map(partial(_is_suspect, known, depth - 1), dict.fromkeys(parts)))
    return depth > 0 and known[value, depth]


def is_module(value: Value) -> bool:
    return isinstance(value, Module) or (isinstance(value, Library | Unknown) and value.is_module)


def parts_of(instance: Instance) -> Iterator[Value]:
    """Its attributes and items."""
    return chain(*instance.attrs.slots.values(), *(instance.items.slots.values() if instance.items else ()))


def present(values: Values | None) -> Values:
    """A slot's alternatives, without the one of being unset."""
    if values is None:
        return ()
    return tuple(value for value in values if value is not MISSING) if MISSING in values else values


def constants(values: Values) -> list[Any] | None:
    """The Python values, if every alternative is a constant."""
    known = [value.value for value in values if isinstance(value, Const)]
    return known if len(known) == len(values) else None


def strings(values: Values) -> list[str]:
    return [value.value for value in values if isinstance(value, Const) and isinstance(value.value, str)]


def derived_from(*operands: Values) -> Values:
    """An unknown result that varies as its operands do, and is unknown for the same reason."""
    result = ANYTHING
    for values in operands:
        for value in values:
            if value is UNKNOWN or type(value) is not Unknown:
                continue
            if value.varies or value.skipped or (value.reason.text and result is ANYTHING):
                unknown = Unknown(
                    None,
                    value.varies,
                    value.origin,
                    skipped=value.skipped,
                    is_plain=value.is_plain,
                    reason=value.reason,
                )
                result = (unknown,)
                if value.origin:
                    return result
    return result
