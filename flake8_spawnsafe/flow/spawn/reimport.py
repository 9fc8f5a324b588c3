"""What each import does anew: its effects on the world, and the values that differ from one import to the next."""

from __future__ import annotations

import re

from ...catalog.schema import Entry
from ...index.questions import text_of
from ..driver import demand
from ..facts import Effect
from ..libraries import expressions as library_expressions
from ..python import operators
from ..python.arguments import Arguments
from ..state.machine import Machine, Phase
from ..state.values import Instance, Slots, Unknown, Value, Values, strings

_LOOKS_FIRST = re.compile(r"(exists|is_?dir|is_?file)\(")
_APPENDS = re.compile(r"""(open\(.*|mode=)["']a[bt+]*["']|FileHandler""")


def of_call(vm: Machine, entry: Entry, arguments: Arguments, variables: Slots) -> Values:
    """Record what a catalogued call repeats, and give an unknown result that varies as the entry says."""
    if entry.derives:
        return _derive(vm, entry, arguments)
    for values in arguments.all():
        for value in values:
            note_use(vm, value)
    if (entry.effect or entry.effect_on_new_path) and vm.is_repeated_by_workers:
        _note_effect(vm, entry, arguments, variables)
    if entry.varies in ("value", "path") and vm.importing and not formats_coarsely(arguments.get(0)):
        vm.unshared.has_values = True
        vm.unshared.temporary_paths.update([vm.site()] if entry.varies == "path" else ())
        return (Unknown(None, "path" if entry.varies == "path" else "value", vm.site()),)
    return (Unknown(None, "platform" if entry.varies == "platform" else "data" if entry.plain_data else ""),)


def note_use(vm: Machine, value: Value) -> None:
    """Remember who uses a lock, queue or temporary path that importing made."""
    if vm.importing or not isinstance(value, Instance | Unknown):
        return
    if isinstance(value, Instance) and value.attrs.place and value.entry and value.entry.per_process:
        made, what, name = value.site, value.entry.per_process, value.variable
    elif vm.unshared.has_values and (variation := _variation((value,))).origin and variation.varies == "path":
        made, what, name = variation.origin, "path", ""
    else:
        return
    vm.unshared.uses.setdefault((vm.phase is Phase.WORKER, made), (what, name, vm.site()))


def formats_coarsely(formats: Values) -> bool:
    """Whether a time in this format, such as the date alone, is the same when a worker imports the module."""
    return any(re.search("%[Ymd]", text) and not re.search("%[MSsfXTc]", text) for text in strings(formats))


def _derive(vm: Machine, entry: Entry, arguments: Arguments) -> Values:
    if not vm.unshared.has_values:
        return (Unknown(),)
    operands = arguments.all()
    variation = _variation(*operands)
    return (variation._replace(varies="path") if variation.origin and entry.derives == "path" else variation,)


def _note_effect(vm: Machine, entry: Entry, arguments: Arguments, variables: Slots) -> None:
    if new_path := _variation(*arguments.all()[:1]).origin:
        what = "" if new_path in vm.unshared.temporary_paths else entry.effect_on_new_path
    elif (entry.unconditional and _is_conditional(vm)) or (entry.rewrites and _is_harmless_rewrite(vm, entry)):
        return
    else:
        what = entry.effect if library_expressions.applies(vm, entry, variables) else ""
    if what:
        demand.need_for_path(vm)
        vm.facts.effects.append(Effect(what, vm.stack(), new_path))


def _is_conditional(vm: Machine) -> bool:
    """Also after an early `return` or an `or`, where the paths have met again by now."""
    frame = vm.frame
    while frame.is_catalogue and frame.caller:
        frame = frame.caller
    code = frame.function.node if frame.function else vm.importing or frame.node
    return vm.undecided > 0 or _LOOKS_FIRST.search(text_of(frame.source, code)) is not None


def _is_harmless_rewrite(vm: Machine, entry: Entry) -> bool:
    """A file that is written whole and closed gets the same contents again, unless something appends to it."""
    source, node = vm.site()
    is_closed = not entry.unpicklable or source.lines[node.lineno - 1].lstrip().startswith("with ")
    return is_closed and not any(file.matches(_APPENDS) for file in (source, vm.facts.source))


def _variation(*operands: Values) -> Unknown:
    (result,) = operators.derived(*operands)
    assert isinstance(result, Unknown)
    return result
