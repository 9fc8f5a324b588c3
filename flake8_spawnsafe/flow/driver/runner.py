"""Which of a test file's definitions pytest or unittest would run."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ...index.questions import free_names, uses_of_self
from ...syntax import find
from .. import assumptions
from ..state.frames import SKIPPED, DeadEnd
from ..state.machine import Machine
from ..state.values import Class, Function


class Runner:
    def __init__(self, vm: Machine) -> None:
        self._vm = vm
        self._named_by_skipped_tests: set[str] = set()

    def as_collected(self, function: Function) -> Function:
        """With its decorators, which may skip a test or choose its start method."""
        found = self._vm.main.attrs.slots.get(function.qualname, ()) if self._vm.in_test else ()
        return next((each for each in found if isinstance(each, Function) and each.original is function), function)

    def is_only_a_base(self, cls: Class, defined: Iterable[Function | Class]) -> bool:
        """It runs only as its subclasses, which may skip its tests or set them up."""
        if not self._vm.in_test or cls.entry or cls.qualname.startswith("Test"):
            return False
        return any(isinstance(other, Class) and cls in other.mro[1:] for other in defined)

    def passes_over(self, definition: Function | Class) -> bool:
        """A test that is taken to be skipped, or a helper that only skipped tests are seen to use."""
        name = definition.qualname.rpartition(".")[2]
        is_a_helper = isinstance(definition, Function) and name in self._named_by_skipped_tests
        if is_skipped := is_a_helper or assumptions.testing.is_skipped_by_start_method(definition.site.node):
            self._note_skipped(definition)
        return is_skipped

    @contextmanager
    def running(self, definition: Function | Class) -> Iterator[None]:
        """Until it ends, raises or is skipped."""
        try:
            yield
        except DeadEnd:
            if self._vm.uncaught == SKIPPED:
                self._note_skipped(definition)

    def _note_skipped(self, test: Function | Class) -> None:
        names = self._named_by_skipped_tests
        names.update(free_names(*test.site), (parameter.arg for parameter in find(test.site.node, ast.arg)))
        names.update(use[0] for use in uses_of_self(*test.site) if isinstance(test, Function))
