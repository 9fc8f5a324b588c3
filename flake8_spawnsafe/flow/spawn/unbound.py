"""A name that only guarded code binds, and that a worker needs as it imports the script."""

from __future__ import annotations

import ast

from ...index.questions import is_generator
from ...syntax import last_name
from ..facts import FailedImport
from ..state.frames import Frame
from ..state.machine import Machine, Phase
from ..state.values import REST


class Unbound:
    def __init__(self, vm: Machine) -> None:
        self._vm = vm
        self._in_parent: set[str] = set()
        """These fail under fork too, or are bound in a way that is not seen."""

    def record(self, name: str) -> None:
        vm, facts = self._vm, self._vm.facts
        if vm.frame.module is not vm.main or name == "_":  # gettext makes that a builtin.
            return
        if vm.phase is Phase.SCRIPT:
            self._in_parent.add(name)
        elif vm.phase is Phase.REIMPORT and facts.is_run_again and not facts.failed_import:
            written = vm.main.attrs.stored_at.get(name)
            boundary = next((each for each in facts.boundaries if each.in_script), None)
            if written and boundary and name not in self._in_parent and self._is_certain():
                facts.failed_import = FailedImport(boundary, name, written, vm.stack())

    def _is_certain(self) -> bool:
        """A test or a loop that cannot be decided may be the very one that keeps workers from the line."""
        vm = self._vm
        if vm.undecided or vm.frame.is_in_a_loop or vm.budget.is_spent or self._may_bind_unseen():
            return False
        frames = vm.frame.with_callers()
        return all(frame.is_on_every_path and not frame.open_tests and _runs_at_once(frame) for frame in frames)

    def _may_bind_unseen(self) -> bool:
        outline = self._vm.facts.source.outline
        is_reflective = not outline.word_counts.keys().isdisjoint(("exec", "globals"))
        return bool(outline.stars) or is_reflective or REST in self._vm.main.attrs.slots


def _runs_at_once(frame: Frame) -> bool:
    """A coroutine, a generator or what `map` is given runs later than the analysis has it, or never."""
    if not (frame.function and frame.caller):
        return True
    node, callee = frame.function.node, last_name(getattr(frame.caller.node, "func", None))
    is_plain = isinstance(node, ast.FunctionDef) and not is_generator(frame.source, node)
    return is_plain and getattr(node, "name", "") in (callee, "__init__")
