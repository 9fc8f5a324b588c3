"""Strings, numbers, and calls that only look at their arguments."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial

from ...state.arguments import Arguments
from ...state.machine import Intrinsic, Machine
from ...state.values import ANYTHING, FALSE, NONE, Values, boolean, constant
from .. import conditions, containers, operators
from ..iteration import Items

_STRING_METHODS = ("startswith", "endswith", "lower", "upper", "capitalize", "title", "strip", "lstrip", "rstrip")


def _folded(function: Callable[..., object], vm: Machine, arguments: Arguments) -> Values:
    if arguments.keywords or arguments.more:
        return operators.derived(*arguments.all())
    return operators.fold(function, *arguments.positional)


def _format(template: str, *values: object) -> object:
    return template.format(*values) if template.count("{") == template.count("{}") else ...


def _splitext(vm: Machine, arguments: Arguments) -> Values:
    paths = arguments.get(0, default=ANYTHING)
    parts = [operators.fold(lambda path, index: os.path.splitext(path)[index], paths, constant(n)) for n in (0, 1)]
    return containers.new_sequence(vm, "tuple", Items(parts, ()))


def _bool(vm: Machine, arguments: Arguments) -> Values:
    return boolean(conditions.truth(vm, arguments.get(0, default=FALSE)))


def _exit(vm: Machine, _arguments: Arguments) -> Values:
    vm.throw("SystemExit")


INTRINSICS: dict[str, Intrinsic] = {
    **{f"builtins.str.{name}": partial(_folded, getattr(str, name)) for name in (*_STRING_METHODS, "replace")},
    "builtins.str.format": partial(_folded, _format),
    "builtins.str": partial(_folded, str),
    "builtins.int": partial(_folded, int),
    "os.path.splitext": _splitext,
    "builtins.bool": _bool,
    "builtins.print": lambda _vm, _arguments: NONE,
    **dict.fromkeys(("builtins.repr", "builtins.id"), lambda _vm, _arguments: ANYTHING),
    **dict.fromkeys(("sys.exit", "os._exit", "builtins.exit", "builtins.quit"), _exit),
}
