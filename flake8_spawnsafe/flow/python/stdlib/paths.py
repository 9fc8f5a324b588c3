"""Paths, exact where their parts are constants: that is how the project's config files are found."""

from __future__ import annotations

import posixpath

from .... import limits
from ...state.alternatives import boolean, constant, strings, union
from ...state.arguments import Arguments
from ...state.machine import Intrinsic, Machine
from ...state.values import ANYTHING, Const, Instance, Library, Values
from .. import calls, iteration, operators

_PATH = Library("pathlib.Path")


def text_of(vm: Machine, values: Values, depth: int = 0) -> Values:
    """Each `pathlib.Path` as a string."""
    texts: list[Values] = []
    for value in values:
        if isinstance(value, Instance) and value.cls == _PATH and depth < limits.PATH_PARTS:
            parts = iteration.iterate(vm, value.arguments.get("parts", ANYTHING)).each
            texts.append(_joined([text_of(vm, part, depth + 1) for part in parts]))
        else:
            texts.append((value,))
    return union(*texts)


def _joined(parts: list[Values]) -> Values:
    variation = operators.variation_of(*(each for part in parts for each in (constant("/"), part)))
    if variation.origin:
        return (variation,)
    joined = operators.fold(lambda *texts: posixpath.normpath(posixpath.join(*texts)), *parts)
    return operators.with_suffix(joined, parts[-1] if parts else ())


def _join(vm: Machine, arguments: Arguments) -> Values:
    parts = [*arguments.positional, *([arguments.more] if arguments.more else [])]
    return _joined([text_of(vm, part) for part in parts])


def _folder(vm: Machine, arguments: Arguments) -> Values:
    paths = text_of(vm, arguments.get(0, default=ANYTHING))
    if (variation := operators.variation_of(paths)).origin:
        return (variation._replace(steady_parts=variation.steady_parts - 1),) if variation.steady_parts else ANYTHING
    return operators.fold(posixpath.dirname, paths)


def _parent(vm: Machine, arguments: Arguments) -> Values:
    paths = arguments.get(0)
    parts = [_folder(vm, arguments)] if operators.variation_of(paths).origin else [paths, constant("..")]
    return calls.call(vm, (_PATH,), Arguments(parts))


def _ends_with(vm: Machine, arguments: Arguments) -> Values:
    endings = tuple(strings(arguments.get(1)))
    paths = text_of(vm, arguments.get(0))
    outcomes = [(str(v.value) if isinstance(v, Const) else getattr(v, "suffix", "")).endswith(endings) for v in paths]
    if any(outcomes):
        vm.observer.required(paths)
    return boolean(all(outcomes))


INTRINSICS: dict[str, Intrinsic] = {
    **{f"os.path.{name}": _join for name in ("join", "abspath", "realpath", "expanduser", "normpath")},
    "os.path.dirname": _folder,
    "pathlib.Path._parent": _parent,
    "spawnsafe.ends_with": _ends_with,
}
