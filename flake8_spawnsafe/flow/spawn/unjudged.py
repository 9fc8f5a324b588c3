"""Which unknown parts of a sent value are worth telling the user about."""

from __future__ import annotations

from collections.abc import Iterable

from ..facts import Boundary, Unjudged
from ..imports import modules
from ..pickle.dump import UnknownPart
from ..state.machine import Machine


def record(vm: Machine, boundary: Boundary, parts: Iterable[UnknownPart]) -> None:
    for part in parts:
        reason = part.value.reason
        if reason.unreadable_file:
            modules.record_unreadable(vm, reason.unreadable_file)
        if text := _why(part):
            vm.facts.unjudged.append(Unjudged(boundary, part.root, part.path, text))


def record_unknown_start_method(vm: Machine, boundary: Boundary) -> None:
    vm.facts.unjudged.append(Unjudged(boundary, "the work", (), "the start method is not known, and may be fork"))


def _why(part: UnknownPart) -> str:
    """Empty for what is nearly always plain data: numbers, paths and arrays that an object or an argument holds."""
    reason, is_the_work = part.value.reason, part.is_the_work
    if reason.text and (is_the_work or not reason.is_parameter):
        return reason.text
    return "it is computed in a way that the analysis does not model" if is_the_work else ""
