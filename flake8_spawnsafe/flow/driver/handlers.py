"""The functions of a script that a framework calls while it serves, as those under `@app.route` in `app.run()`."""

from __future__ import annotations

import ast
from contextlib import suppress

from ...index.gate import WORKERS
from ...index.reach import Words
from .. import assumptions
from ..python import calls
from ..spawn import callbacks
from ..state.arguments import Arguments
from ..state.frames import DeadEnd
from ..state.machine import Machine, Phase
from ..state.values import UNKNOWN, Function
from .coverage import Coverage


def serve(vm: Machine, coverage: Coverage, lacking: Words) -> None:
    """If the call that is under way hands over to their framework, call those that may start workers.

    In a worker, call those that may need what it lacks.
    """
    for handler in _served(vm, coverage):
        if vm.phase is Phase.WORKER:
            callbacks.run(vm, UNKNOWN, Arguments([(handler,)]), lacking)
        elif vm.phase is Phase.SCRIPT and coverage.is_pending(handler) and vm.gate.of_node(*handler.site) & WORKERS:
            with vm.heap.temporarily(), vm.with_new_budget(), vm.in_doubt(), suppress(DeadEnd):
                calls.call(vm, (handler,), Arguments.unknown())


def _served(vm: Machine, coverage: Coverage) -> list[Function]:
    frame, call = vm.frame, vm.frame.node
    if vm.phase is Phase.ENTRY or frame.is_catalogue or not (frame.module.is_main and isinstance(call, ast.Call)):
        return []
    decorated = (each for each in coverage.defined if isinstance(each, Function) and each.disguised)
    return [each for each in decorated if assumptions.branches.is_a_handler(each.node, call)]
