"""The functions of a script that a framework calls while it serves, as those under `@app.route` in `app.run()`."""

from __future__ import annotations

import ast
from contextlib import suppress

from ...index.gate import WORKERS
from .. import assumptions
from ..python import calls
from ..state.arguments import Arguments
from ..state.frames import DeadEnd
from ..state.machine import Machine, Phase
from ..state.values import Function
from .coverage import Coverage


def serve(vm: Machine, coverage: Coverage) -> None:
    """Call those that may start workers, if the call that is under way hands over to their framework."""
    call = vm.frame.node
    if vm.phase is not Phase.SCRIPT or not (vm.frame.module.is_main and isinstance(call, ast.Call)):
        return
    decorated = [each for each in coverage.defined if isinstance(each, Function) and each.disguised]
    for handler in (each for each in decorated if assumptions.branches.is_a_handler(each.node, call)):
        if coverage.is_pending(handler) and vm.gate.of_node(*handler.site) & WORKERS:
            with vm.heap.temporarily(), vm.with_new_budget(), vm.in_doubt(), suppress(DeadEnd):
                calls.call(vm, (handler,), Arguments.unknown())
