"""What of the checked file has been run and used, and so what is left for entries and latent findings."""

from __future__ import annotations

import ast

from ...catalog.schema import MEANT_FOR_WORKERS
from ...syntax import is_static
from .. import assumptions
from ..facts import Site
from ..pickle.dump import Pickler
from ..state.machine import Machine, Phase
from ..state.values import Class, Function, Instance, Method, Value


class Coverage:
    def __init__(self, vm: Machine) -> None:
        self._vm = vm
        self.reached: dict[tuple[ast.AST, ast.AST | None], None] = {}
        """Each function of the file that has run; a method, also with each class on whose object it has."""
        self._reached_elsewhere: dict[tuple[ast.AST, ast.AST | None], None] = {}
        """The same for other files. No round forgets these, since it may not run them again."""
        self._claimed: set[ast.AST] = set()
        """The entries. A new round has to enter them again, also those in other files."""
        self.defined: list[Function | Class] = []
        self.callbacks: list[Function | Method] = []
        """Those that were given to code that was not followed."""
        self.made: dict[Class, Instance] = {}
        """The last object of each class."""
        self.used_classes: set[Site] = set()
        """Those that the file has put to use in its own process."""
        self._used_directly: set[Instance] = set()

    def reach(self, function: Function, cls: Value | None = None) -> None:
        reached = self._table_for(function)
        reached[function.node, None] = None
        if isinstance(cls, Class):
            reached[function.node, cls.site.node] = None

    def is_pending(self, function: Function, cls: Class | None = None) -> bool:
        key = function.node, cls.site.node if cls and not is_static(function.node) else None
        return key not in self._table_for(function)

    def claim(self, function: Function) -> bool:
        """Whether it is still to be entered, which the caller then does."""
        if is_pending := self.is_pending(function):
            self._claimed.add(function.node)
        return is_pending

    def _table_for(self, function: Function) -> dict[tuple[ast.AST, ast.AST | None], None]:
        is_forgotten = function.module.is_main or function.node in self._claimed
        return self.reached if is_forgotten else self._reached_elsewhere

    def record_direct_use(self, instance: Instance) -> None:
        """The checked file indexes, iterates or calls the value in its own process, so it is not latent there."""
        vm = self._vm
        if instance.role not in MEANT_FOR_WORKERS or instance in self._used_directly or vm.phase is Phase.WORKER:
            return
        for frame in vm.frame.with_callers():
            if any(cls.entry and cls.entry.role in MEANT_FOR_WORKERS for cls in frame.owner):
                return  # A dataset's own methods run wherever the dataset does.
        if self.is_in_smoke_test():
            return
        self._used_directly.add(instance)
        pickler = Pickler(vm, vm.site())
        pickler.dump("", (instance,))
        vm.facts.used_without_workers.update(failure.cause for failure in pickler.failures)
        self.record_judged(pickler)

    def is_in_smoke_test(self) -> bool:
        frame = self._vm.frame
        while frame.is_catalogue and frame.caller:
            frame = frame.caller
        return self._vm.in_script and assumptions.testing.is_smoke_test(frame)

    def record_judged(self, pickler: Pickler) -> None:
        for instance in pickler.objects:
            self.used_classes.update(base.site for base in instance.mro if isinstance(base, Class))
