"""The functions that a framework calls once a script hands over to it, as in `app.run()` or `study.optimize(f)`."""

from __future__ import annotations

import ast
from contextlib import suppress
from itertools import chain

from .. import assumptions
from ..python import calls
from ..spawn import callbacks
from ..spawn.child import Child
from ..state.alternatives import present, union
from ..state.arguments import Arguments
from ..state.frames import DeadEnd
from ..state.machine import Machine, Phase
from ..state.values import UNKNOWN, Function, Method, Value, Values
from .coverage import Coverage
from .leads import Leads

_REGISTERED = "the functions that module-level code has given to unknown code, and that may start workers"
"""A key in the process's state."""


class Handlers:
    def __init__(self, vm: Machine, coverage: Coverage, leads: Leads, child: Child) -> None:
        self._vm = vm
        self._coverage = coverage
        self._leads = leads
        self._child = child
        self._is_serving = False

    def register(self, callback: Function | Method) -> None:
        vm = self._vm
        if self._is_in_the_script() and vm.importing and self._leads.is_direct(callback):
            vm.heap.write(vm.process, _REGISTERED, union(vm.process.slots.get(_REGISTERED, ()), (callback,)))

    def serve(self, arguments: Arguments) -> None:
        """For the call that is under way. The script runs those that may start workers, and a worker those it needs."""
        vm, call = self._vm, self._vm.frame.node
        if self._is_serving or vm.frame.is_catalogue or not isinstance(call, ast.Call):
            return
        self._is_serving = True
        try:
            if self._is_in_the_script():
                for handler in filter(self._leads.is_direct, self._called_by(call, arguments)):
                    self._run(handler)
            elif vm.phase is Phase.WORKER and vm.frame.module.is_main:
                callbacks.run(vm, UNKNOWN, Arguments([self._decorated_for(call)]), self._child.lacking)
        finally:
            self._is_serving = False

    def _is_in_the_script(self) -> bool:
        return self._vm.phase in (Phase.SCRIPT, Phase.REIMPORT) and self._vm.frame.module.is_main

    def _called_by(self, call: ast.Call, arguments: Arguments) -> Values:
        given = chain(*arguments.all()) if self._vm.importing and assumptions.branches.runs_what_it_gets(call) else ()
        registered = self._vm.process.slots.get(_REGISTERED) if assumptions.branches.is_a_main_loop(call) else ()
        functions = tuple(value for value in given if isinstance(value, Function | Method))
        return union(self._decorated_for(call), functions, present(registered))

    def _decorated_for(self, call: ast.Call) -> Values:
        decorated = (each for each in self._coverage.defined if isinstance(each, Function) and each.disguised)
        return tuple(each for each in decorated if assumptions.branches.is_a_handler(each.node, call))

    def _run(self, handler: Value) -> None:
        vm = self._vm
        with vm.heap.temporarily(), vm.with_new_budget(), vm.in_doubt(), suppress(DeadEnd):
            vm.budget.begin_detour(vm.entry_share)
            calls.call(vm, (handler,), Arguments.unknown())
