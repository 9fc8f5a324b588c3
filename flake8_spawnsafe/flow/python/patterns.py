"""`match`: which cases may be taken, and what their patterns capture."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from ..state.alternatives import constants, derived_from, present, strings, union
from ..state.frames import DeadEnd
from ..state.machine import Machine
from ..state.values import ANYTHING, Class, Const, Instance, Value, Values
from . import attributes, classes, conditions, containers, expressions, iteration, names, operators, statements


class _Fit(NamedTuple):
    outcome: bool | None
    captures: list[tuple[str, Values]]
    """A name comes once for each alternative that it may take."""


_NO_FIT = _Fit(False, [])


def arms_of(vm: Machine, cases: list[ast.match_case], subject: Values) -> list[Callable[[], None]]:
    """One for each case that may be taken, and an empty one if the subject may fit none."""
    arms: list[Callable[[], None]] = []
    for case in cases:
        fits = [_fit_of_one(vm, case.pattern, value) for value in subject]
        if (fit := _of_alternatives(fits)).outcome is not False:
            arms.append(partial(_take, vm, case, fit))
        if not case.guard:  # What is sure to be taken here does not get to the next case.
            subject = tuple(value for value, each in zip(subject, fits, strict=True) if not each.outcome)
        if not subject:
            return arms
    return [*arms, lambda: None]


def _take(vm: Machine, case: ast.match_case, fit: _Fit) -> None:
    for name in dict(fit.captures):
        names.store(vm, name, union(*(values for captor, values in fit.captures if captor == name)))
    if case.guard and conditions.decide(vm, case.guard) is False:
        raise DeadEnd
    statements.execute_block(vm, case.body)


def _fit(vm: Machine, pattern: ast.pattern, subject: Values) -> _Fit:
    return _of_alternatives([_fit_of_one(vm, pattern, value) for value in subject or ANYTHING])


def _fit_of_one(vm: Machine, pattern: ast.pattern, value: Value) -> _Fit:
    match pattern:
        case ast.MatchAs(inner, name):
            whole = _Fit(True, [(name, (value,))] if name else [])
            return _of_parts([whole, _fit_of_one(vm, inner, value)]) if inner else whole
        case ast.MatchOr(options):
            fits = [_fit_of_one(vm, option, value) for option in options]
            return next((fit for fit in fits if fit.outcome), None) or _of_alternatives(fits)
        case ast.MatchValue(literal):
            return _fit_of_literal(vm, literal, value)
        case ast.MatchSingleton(singleton):
            return _fit_of_literal(vm, ast.Constant(singleton), value)
        case ast.MatchClass():
            return _fit_of_object(vm, pattern, value)
        case ast.MatchSequence(parts):
            return _fit_of_sequence(vm, parts, value)
    assert isinstance(pattern, ast.MatchMapping)
    return _fit_of_mapping(vm, pattern, value)


def _fit_of_literal(vm: Machine, literal: ast.expr, value: Value) -> _Fit:
    return _Fit(conditions.truth(vm, operators.compare(vm, ast.Eq(), (value,), expressions.evaluate(vm, literal))), [])


def _fit_of_object(vm: Machine, pattern: ast.MatchClass, value: Value) -> _Fit:
    kinds = expressions.evaluate(vm, pattern.cls)
    if (outcome := classes.is_instance(vm, value, kinds)) is False:
        return _NO_FIT
    fields = _positional_fields(vm, kinds[0]) if pattern.patterns and len(kinds) == 1 else []
    fits = [_Fit(outcome, [])]
    for position, part in enumerate(pattern.patterns):
        if position < len(fields):
            fits.append(_fit(vm, part, attributes.get(vm, (value,), fields[position])))
        else:  # As in `str(text)`, a built-in class gives the value itself.
            fits.append(_fit_of_one(vm, part, value if classes.is_builtin(kinds[0]) else ANYTHING[0]))
    for name, part in zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True):
        fits.append(_fit(vm, part, attributes.get(vm, (value,), name)))
    return _of_parts(fits)


def _positional_fields(vm: Machine, cls: Value) -> list[str]:
    if not isinstance(cls, Class):
        return []
    if declared := attributes.in_bases(vm, cls.mro, "__match_args__"):
        return [name for item in iteration.iterate(vm, declared).known for name in strings(item)]
    return list(dict.fromkeys(name for base in reversed(cls.mro) if isinstance(base, Class) for name in base.fields))


def _fit_of_sequence(vm: Machine, parts: list[ast.pattern], value: Value) -> _Fit:
    is_seen = isinstance(value, Instance) and value.shape in ("list", "tuple")
    if not is_seen and _has_another_shape(value):
        return _NO_FIT
    star = next((index for index, part in enumerate(parts) if isinstance(part, ast.MatchStar)), len(parts))
    has_the_length = None
    if isinstance(value, Instance) and value.shape == "tuple" and not (items := iteration.contents(vm, value)).rest:
        has_the_length = len(items.known) >= len(parts) - 1 if star < len(parts) else len(items.known) == len(parts)
    fits = [_Fit(has_the_length, [])]
    columns = iteration.unpack(vm, (value,) if is_seen else derived_from((value,)), len(parts), star)
    for part, column in zip(parts, columns, strict=True):
        if not isinstance(part, ast.MatchStar):
            fits.append(_fit(vm, part, column))
        elif part.name:
            fits.append(_Fit(True, [(part.name, containers.new_sequence(vm, "list", iteration.Items([], column)))]))
    return _of_parts(fits)


def _fit_of_mapping(vm: Machine, pattern: ast.MatchMapping, value: Value) -> _Fit:
    mapping = value if isinstance(value, Instance) and value.shape == "dict" else None
    if mapping is None and _has_another_shape(value):
        return _NO_FIT
    fits = [_Fit(True if mapping else None, [])]
    keys = [expressions.evaluate(vm, key) for key in pattern.keys]
    for key, part in zip(keys, pattern.patterns, strict=True):
        fits.append(_Fit(operators.agreed(containers.contains(vm, value, each) for each in key), []))
        fits.append(_fit(vm, part, present(containers.lookup(vm, mapping, key)) if mapping else derived_from((value,))))
    if pattern.rest:
        others = ANYTHING
        if mapping and (taken := constants(sum(keys, ()))) is not None:
            slots = {key: values for key, values in containers.slots_of(vm, mapping).items() if key not in taken}
            others = (containers.new(vm, "dict", slots=slots),)
        fits.append(_Fit(True, [(pattern.rest, others)]))
    return _of_parts(fits)


def _has_another_shape(value: Value) -> bool:
    """Not even a string counts as a sequence here. Any other object may be registered as one, or as a mapping."""
    return isinstance(value, Const) or (isinstance(value, Instance) and bool(value.shape))


def _of_alternatives(fits: list[_Fit]) -> _Fit:
    return _Fit(operators.agreed(fit.outcome for fit in fits), _captures(fits))


def _of_parts(fits: list[_Fit]) -> _Fit:
    outcomes = {fit.outcome for fit in fits}
    return _NO_FIT if False in outcomes else _Fit(None if None in outcomes else True, _captures(fits))


def _captures(fits: Iterable[_Fit]) -> list[tuple[str, Values]]:
    return [capture for fit in fits for capture in fit.captures]
