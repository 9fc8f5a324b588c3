"""argparse. An option holds unknown and its default, and some open a file."""

from __future__ import annotations

from ...state.alternatives import strings, union
from ...state.arguments import Arguments
from ...state.machine import Intrinsic, Machine
from ...state.values import ANYTHING, NONE, REST, Instance, Library, Note, Table, Value, Values
from .. import attributes, calls, containers, iteration


def _add_argument(vm: Machine, arguments: Arguments) -> Values:
    flags = [flag for values in arguments.positional[1:] for flag in strings(values)]
    names = strings(arguments.keyword("dest")) or sorted(flags, key=lambda flag: not flag.startswith("--"))
    if names:
        values = union(ANYTHING, arguments.keyword("default"))
        kinds = arguments.keyword("type")
        if any(isinstance(kind, Instance) and kind.cls == Library("argparse.FileType") for kind in kinds):
            values = union(ANYTHING, calls.call(vm, kinds, Arguments([ANYTHING])))
        elif choices := arguments.keyword("choices"):
            values = union(values, iteration.iterate(vm, choices).any)
        _add_option(vm, arguments.get(0), names[0].lstrip("-").replace("-", "_"), values)
    return ANYTHING


def _set_defaults(vm: Machine, arguments: Arguments) -> Values:
    for name, values in arguments.keywords.items():
        _add_option(vm, arguments.get(0), name, union(ANYTHING, values))
    return NONE


def _add_option(vm: Machine, parsers: Values, name: str, values: Values) -> None:
    for parser in parsers:
        if isinstance(parser, Instance):
            if not parser.note(Note.OPTIONS):
                vm.heap.note(parser, Note.OPTIONS, (containers.new(vm, "dict"),))
            for options in _options_of(parser):
                vm.heap.write(options, name, union(options.slots.get(name, ()), values))


def _options_of(parser: Value) -> list[Table]:
    noted = parser.note(Note.OPTIONS) if isinstance(parser, Instance) else ()
    return [options.items for options in noted if isinstance(options, Instance) and options.items]


def _parse_args(vm: Machine, arguments: Arguments) -> Values:
    namespace = Instance(Library("argparse.Namespace"), vm.site(), vm.table({REST: ANYTHING}, "attributes"))
    for parser in arguments.get(0):
        for options in _options_of(parser):
            namespace.attrs.slots.update(options.slots)
    for given in arguments.get(2, "namespace"):
        for key, values in namespace.attrs.slots.items():
            if isinstance(key, str):
                attributes.put(vm, (given,), key, values)
    return (namespace,)


INTRINSICS: dict[str, Intrinsic] = {
    "argparse.ArgumentParser.add_argument": _add_argument,
    "argparse.ArgumentParser.set_defaults": _set_defaults,
    "argparse.ArgumentParser.parse_args": _parse_args,
}
