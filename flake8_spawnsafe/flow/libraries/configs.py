"""The `spawnsafe.*` functions that turn the project's config files into values."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial

from ... import limits
from ...project.composed_configs import compose, interpolated
from ...project.config_files import UNKNOWN_DATA, Unreadable, parse_config, read_config
from .. import assumptions
from ..python import containers, iteration
from ..python.stdlib import paths
from ..state.alternatives import constant, strings, union
from ..state.arguments import Arguments
from ..state.machine import Intrinsic, Machine
from ..state.values import ANYTHING, TRUE, Const, Function, Instance, Reason, Unknown, Values, Varies

_SOME_DATA: Values = (Unknown(varies=Varies.DATA),)


def _contents(vm: Machine, arguments: Arguments) -> Values:
    """The text of a file, of which only the file's name is known."""
    written = paths.text_of(vm, arguments.get(0))
    return union(
        *((Unknown(contents_of=v.value),) if isinstance(v, Const) and v.type is str else ANYTHING for v in written)
    )


def _load(vm: Machine, arguments: Arguments) -> Values:
    """`load(source, language, interpolates=False)`, of an open file, a file's contents or a literal text."""
    language = "".join(strings(arguments.get(1)))
    interpolates = arguments.get(2, "interpolates") == TRUE
    results = []
    for source in arguments.get(0):
        if isinstance(source, Const) and source.type is str:
            results.append(_values_from(vm, "", partial(parse_config, source.value, language, ""), interpolates))
            continue
        file = source.arguments.get("file", ANYTHING) if isinstance(source, Instance) else ()
        for contents in _contents(vm, Arguments([file])) if file else (source,):
            written = contents.contents_of if isinstance(contents, Unknown) else ""
            path = written and vm.project.data_file(written, vm.frame.source)
            results.append(
                _values_from(vm, path, partial(read_config, path, language), interpolates) if path else _SOME_DATA
            )
    return union(*results) or _SOME_DATA


def _compose(vm: Machine, arguments: Arguments) -> Values:
    """`compose(function, folder, name)`: the folder is relative to the function's file."""
    functions = [value for value in arguments.get(0) if isinstance(value, Function)]
    reader = functions[0].site.source if functions else vm.frame.source
    folders = (vm.project.data_file(written, reader) for written in strings(paths.text_of(vm, arguments.get(1))))
    folder, names = next(filter(None, folders), None), strings(arguments.get(2))
    if not (folder and names):
        return ANYTHING
    path = os.path.join(folder, f"{names[0].removesuffix('.yaml')}.yaml")
    return _values_from(vm, path, partial(compose, folder, names[0]), interpolates=True, may_be_overridden=True)


def _values_from(
    vm: Machine, path: str, read: Callable[[], object], interpolates: bool, may_be_overridden: bool = False
) -> Values:
    try:
        data = read()
        return _Converter(vm, may_be_overridden).convert(interpolated(data) if interpolates else data)
    except Unreadable as error:
        if path:
            vm.facts.unread_configs.setdefault(path, (str(error), vm.stack()))
        return (Unknown(varies=Varies.DATA, reason=Reason.of("it comes from a config that was not read")),)


class _Converter:
    def __init__(self, vm: Machine, may_be_overridden: bool) -> None:
        self._vm = vm
        self._may_be_overridden = may_be_overridden
        self._left = limits.CONFIG_VALUES

    def convert(self, data: object, key: object = "") -> Values:
        self._left -= 1
        if self._left < 0:
            raise Unreadable(f"is past the limit of {limits.CONFIG_VALUES:,} values")
        if isinstance(data, dict):
            mapping = containers.new(self._vm, "dict", slots={name: self.convert(v, name) for name, v in data.items()})
            assert mapping.items is not None
            mapping.attrs = mapping.items  # Config libraries give the keys as attributes too.
            return (mapping,)
        if isinstance(data, list):
            return containers.new_sequence(self._vm, "list", iteration.Items([self.convert(item) for item in data], ()))
        if data is UNKNOWN_DATA:
            return ANYTHING
        is_open = self._may_be_overridden and assumptions.objects.may_be_overridden(str(key))
        return union(constant(data), ANYTHING if is_open else ())


INTRINSICS: dict[str, Intrinsic] = {
    "spawnsafe.contents": _contents,
    "spawnsafe.load": _load,
    "spawnsafe.compose": _compose,
}
