"""Strings, numbers, and calls that only look at their arguments."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

from ....project.configured import Configured
from ...state.alternatives import boolean, constant, constants
from ...state.arguments import Arguments
from ...state.machine import Intrinsic, Machine
from ...state.values import ANYTHING, FALSE, NONE, Instance, Values
from .. import conditions, containers, iteration, operators
from ..iteration import Items
from . import paths

_STRING_METHODS = ("lower", "upper", "capitalize", "title", "strip", "lstrip", "rstrip")
_SPLITTING_METHODS = ("split", "rsplit", "partition", "rpartition")


def _folded(function: Callable[..., object], vm: Machine, arguments: Arguments) -> Values:
    if arguments.keywords or arguments.more:
        return operators.derived(*arguments.all())
    return operators.fold(function, *arguments.positional)


def _has_affix(method: Callable[..., bool], vm: Machine, arguments: Arguments) -> Values:
    match arguments.positional:
        case [texts, (Instance(shape="tuple") as options,)]:
            each = (operators.fold(method, texts, option) for option in iteration.iterate(vm, (options,)).each)
            outcomes = [conditions.truth(vm, values) for values in each]
            return boolean(True in outcomes or operators.agreed(outcomes))
    return _folded(method, vm, arguments)


def _format(template: str, *values: object) -> object:
    return template.format(*values) if template.count("{") == template.count("{}") else ...


def _split(method: Callable[..., Sequence[str]], vm: Machine, arguments: Arguments) -> Values:
    given = [constants(values) for values in (*arguments.positional, *arguments.keywords.values())]
    if arguments.more or not all(known and len(known) == 1 for known in given):
        return operators.derived(*arguments.all())
    text, *others = (known[0] for known in given if known)
    try:
        parts = method(text, *others)
    except (TypeError, ValueError):
        return ANYTHING
    return containers.new_sequence(vm, "list", Items([constant(Configured.like(text, part)) for part in parts], ()))


def _join(vm: Machine, arguments: Arguments) -> Values:
    items = iteration.iterate(vm, arguments.get(1, default=ANYTHING))
    if items.rest:
        return operators.derived(items.any)
    return operators.fold(lambda separator, *parts: separator.join(parts), arguments.get(0), *items.known)


def _str(vm: Machine, arguments: Arguments) -> Values:
    if len(arguments.positional) != 1:
        return operators.derived(*arguments.all())
    vm.read_whole(*arguments.positional[0])
    texts = paths.text_of(vm, arguments.positional[0])
    if (variation := operators.variation_of(texts)).origin:
        return (variation,)
    return operators.with_suffix(operators.fold(str, texts), texts)


def _splitext(vm: Machine, arguments: Arguments) -> Values:
    paths = arguments.get(0, default=ANYTHING)
    parts = [operators.fold(lambda path, index: os.path.splitext(path)[index], paths, constant(n)) for n in (0, 1)]
    return containers.new_sequence(vm, "tuple", Items(parts, ()))


def _print(vm: Machine, arguments: Arguments) -> Values:
    vm.read_whole(*chain(*arguments.positional))
    return NONE


def _bool(vm: Machine, arguments: Arguments) -> Values:
    return boolean(conditions.truth(vm, arguments.get(0, default=FALSE)))


def _exit(vm: Machine, _arguments: Arguments) -> Values:
    vm.throw("SystemExit")


INTRINSICS: dict[str, Intrinsic] = {
    **{
        f"builtins.str.{name}": partial(_folded, getattr(str, name))
        for name in (*_STRING_METHODS, "replace", "removesuffix")
    },
    **{f"builtins.str.{name}": partial(_has_affix, getattr(str, name)) for name in ("startswith", "endswith")},
    "builtins.str.format": partial(_folded, _format),
    **{f"builtins.str.{name}": partial(_split, getattr(str, name)) for name in _SPLITTING_METHODS},
    "builtins.str.join": _join,
    "builtins.str": _str,
    "builtins.int": partial(_folded, int),
    "os.path.splitext": _splitext,
    "builtins.bool": _bool,
    "builtins.print": _print,
    **dict.fromkeys(("builtins.repr", "builtins.id"), lambda _vm, _arguments: ANYTHING),
    **dict.fromkeys(("sys.exit", "os._exit", "builtins.exit", "builtins.quit"), _exit),
}
