"""A long call is not run again with arguments that an earlier one covers: what that one left behind is copied."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ... import limits
from ..spawn import start_methods
from ..spawn.boundaries import Boundaries
from ..spawn.environment import Environment
from ..spawn.global_writes import GlobalWrites
from ..state.frames import Frame
from ..state.machine import Machine, Phase
from ..state.places import Slot
from ..state.skips import Skips
from ..state.tracked import Tracked
from ..state.values import Instance, Slots, Values
from .copies import Outcome, Unrepeatable
from .coverage import Coverage
from .leads import Leads
from .needs import Needs
from .sketches import Comparison, Sketches, sketch


class _Summary(NamedTuple):
    context: object
    given: Sketches
    outcome: Outcome
    passed_over: set[ast.AST]
    events: int
    harmless: Skips
    """Of the skipped calls behind what it may have sent. One may since have been given a hazard."""
    parent_writes: set[Slot]
    """What its workers may have lacked."""
    has_facts: bool
    """Its call has added to what a round forgets when it is run again."""
    in_script: bool
    steps: int | None
    """How many it had, if it ran out of them."""


class Repeats:
    def __init__(
        self,
        vm: Machine,
        writes: GlobalWrites,
        environment: Environment,
        boundaries: Boundaries,
        coverage: Coverage,
        leads: Leads,
        needs: Needs,
    ) -> None:
        self._vm = vm
        self._writes = writes
        self._environment = environment
        self._boundaries = boundaries
        self._coverage = coverage
        self._leads = leads
        self._needs = needs
        self._summaries: dict[ast.AST, list[_Summary]] = {}
        self.with_facts: list[tuple[ast.AST, _Summary]] = []
        self._repeated_facts = 0
        self._credit: dict[ast.AST, int] = {}
        """For each function that has been long, how many more summaries may be made before one is used."""

    def run(self, frame: Frame, body: Callable[[], Values]) -> Values:
        vm = self._vm
        assert frame.function and frame.scope
        node, steps_left = frame.function.node, vm.budget.left
        if vm.strict or vm.heap.cautious or vm.importing or vm.expecting_errors:
            return body()
        if node not in self._credit and (node.end_lineno or 0) - node.lineno < limits.REPEATED_STEPS:
            result = body()
            if steps_left - vm.budget.left >= limits.REPEATED_STEPS:
                self._credit[node] = limits.SUMMARIES
            return result
        context = self._context(frame)
        summaries = [summary for summary in self._summaries.get(node, ()) if summary.context == context]
        credit = self._credit.setdefault(node, limits.SUMMARIES)
        if not (summaries or credit):
            return body()
        variables = dict(frame.scope.table.slots)
        variables.update(frame.function.captured().items())
        variables.update(self._writes.of_globals().items())
        for summary in reversed(summaries):
            if (repeated := self._repeat(summary, variables)) is not None:
                self._credit[node] = limits.SUMMARIES
                return repeated
        if not credit:
            return body()
        self._credit[node] -= 1
        return self._run_and_summarise(frame, body, context, variables)

    def forget(self, count: int) -> None:
        """Keep only so many of those with facts."""
        for node, summary in self.with_facts[count:]:
            self._summaries[node] = [other for other in self._summaries[node] if other is not summary]
            self._credit[node] += 1
        del self.with_facts[count:]

    def _context(self, frame: Frame) -> object:
        """All but the arguments and globals that may change what a call does."""
        vm, writes = self._vm, self._writes
        process = vm.is_repeated_by_workers, vm.phase is Phase.WORKER and writes.worker, start_methods.chosen(vm)
        manner = frame.follows_all, frame.is_needed, frame.platform_tested, frame.stops_at_yield
        return process, manner, vm.in_script or vm.facts.is_script

    def _run_and_summarise(self, frame: Frame, body: Callable[[], Values], context: object, given: Slots) -> Values:
        vm, boundaries, passed_over = self._vm, self._boundaries, self._needs.passed_over
        assert frame.function and frame.scope
        sketches, objects, hidden = sketch(vm, given)
        constructed = [(value, value.arguments) for value in objects if isinstance(value, Instance)]
        mark, parent_writes, warnings = vm.heap.mark(), self._writes.slots(), self._warnings()
        steps, skips, events, traces = vm.budget.left, len(passed_over), boundaries.events, self._traces()
        result = body()
        steps, events = steps - vm.budget.left, boundaries.events - events
        if steps < limits.REPEATED_STEPS or self._warnings() > warnings or (events and vm.repeating):
            return result
        if type(result) is Tracked and result.term and result.term.operands:
            return result  # It tells something about its arguments, which a copy would not.
        if any(instance.arguments is not arguments for instance, arguments in constructed):
            return result  # A library's constructor has run on it, which the journal does not show.
        with suppress(Unrepeatable):
            most = min(steps + 16, limits.COPIED_TABLES)  # To copy a table costs a fraction of a step.
            outcome = Outcome(vm.heap, mark, frame.scope.table, objects, result, most)
            harmless = self._needs.harmless(hidden) if events else 0
            spent = steps if vm.budget.is_spent else None
            skipped, has_facts = set(passed_over[skips:]), self._traces() > traces or outcome.uses_own_globals
            summary = _Summary(
                context, sketches, outcome, skipped, events, harmless, parent_writes, has_facts, vm.in_script, spent
            )
            self._summaries.setdefault(frame.function.node, []).append(summary)
            if has_facts:
                self.with_facts.append((frame.function.node, summary))
        return result

    def _warnings(self) -> int:
        """Grows with what may be a finding at one call and not at another."""
        return self._boundaries.failures + self._environment.varying_changes + len(self._vm.knowledge.excluded)

    def _traces(self) -> int:
        """Grows with what a round forgets: hand-overs, callbacks, limits, and the checked file's code that has run."""
        handed_on = self._boundaries.events + len(self._coverage.callbacks)
        return handed_on + self._vm.limits_hit + self._vm.budget.own_steps + self._repeated_facts

    def _repeat(self, summary: _Summary, variables: Slots) -> Values | None:
        """None if the summary does not hold for the call."""
        vm = self._vm
        if not all(self._conditions(summary)):
            return None
        comparison = Comparison(vm, self._needs.is_telling)
        if (counterparts := comparison.match(summary.given, variables)) is None:
            return None
        result, changed = summary.outcome.repeat(counterparts)
        for instance in changed:
            for name, values in instance.attrs.slots.items():
                self._leads.record_store(instance, str(name), values)
        self._needs.passed_over += summary.passed_over
        self._boundaries.events += summary.events
        self._repeated_facts += summary.has_facts
        return result

    def _conditions(self, summary: _Summary) -> Iterator[bool]:
        vm = self._vm
        yield summary.passed_over.isdisjoint(self._needs.needed)
        yield summary.in_script == vm.in_script or not summary.outcome.uses_own_globals
        yield summary.steps is None or vm.budget.left - vm.budget.reserve <= 2 * summary.steps
        yield not summary.events or self._writes.slots() <= summary.parent_writes
        yield not self._needs.is_telling(summary.harmless)
