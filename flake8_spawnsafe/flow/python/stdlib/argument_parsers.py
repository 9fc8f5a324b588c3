"""argparse. An option holds unknown and its default, and some open a file."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from ...state.alternatives import is_suspect, strings, union
from ...state.arguments import Arguments
from ...state.machine import Intrinsic, Machine
from ...state.values import ANYTHING, NONE, REST, Instance, Library, Note, Slots, Table, Value, Values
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
        vm.observer.given_as_a_default(values)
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
    """Subcommands share a namespace, unless they differ in the values that may not pickle."""
    outcomes = [options for parser in arguments.get(0) for options in _outcomes(parser, set())]
    alike: dict[frozenset[Value], list[Slots]] = {}
    for options in outcomes:
        alike.setdefault(frozenset(filter(is_suspect, chain(*options.values()))), []).append(options)
    for given in arguments.get(2, "namespace"):
        for key, values in _merged(outcomes).items():
            attributes.put(vm, (given,), str(key), values)
    tables = (vm.table({REST: ANYTHING, **_merged(group)}, "attributes") for group in alike.values())
    return tuple(Instance(Library("argparse.Namespace"), vm.site(), table) for table in tables)


def _outcomes(parser: Value, seen: set[Value]) -> Iterator[Slots]:
    """The options without a subcommand, and with each."""
    seen.add(parser)
    yield (own := _merged([options.slots for options in _options_of(parser)]))
    for subparser in parser.note(Note.SUBCOMMANDS) if isinstance(parser, Instance) else ():
        yield from (own | options for options in (_outcomes(subparser, seen) if subparser not in seen else ()))


def _merged(outcomes: list[Slots]) -> Slots:
    names = dict.fromkeys(chain(*outcomes))
    return {name: union(*(options.get(name, ANYTHING) for options in outcomes)) for name in names}


def _add_subparsers(vm: Machine, arguments: Arguments) -> Values:
    """Gives a parser that stands for the choice, and holds only the subcommands."""
    (choice,) = _add_parser(vm, Arguments([arguments.get(0)]))
    if isinstance(choice, Instance):
        choice.arguments = {"dest": arguments.keyword("dest")}
    return (choice,)


def _add_parser(vm: Machine, arguments: Arguments) -> Values:
    subparser = calls.call(vm, (Library("argparse.ArgumentParser"),), Arguments([]))
    for parser in arguments.get(0):
        if isinstance(parser, Instance):
            vm.heap.note(parser, Note.SUBCOMMANDS, (*parser.note(Note.SUBCOMMANDS), *subparser))
            for name in strings(parser.arguments.get("dest", ())):
                _add_option(vm, subparser, name, ANYTHING if "aliases" in arguments.keywords else arguments.get(1))
    return subparser


INTRINSICS: dict[str, Intrinsic] = {
    "argparse.ArgumentParser.add_argument": _add_argument,
    "argparse.ArgumentParser.add_subparsers": _add_subparsers,
    "argparse.ArgumentParser.add_parser": _add_parser,
    "argparse.ArgumentParser.set_defaults": _set_defaults,
    "argparse.ArgumentParser.parse_args": _parse_args,
}
