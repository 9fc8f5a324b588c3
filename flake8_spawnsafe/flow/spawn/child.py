"""The child run: do a worker's work in the state that importing left, and see what it lacks."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import chain

from ...index.questions import free_names, functions_around, uses_of_self
from ...index.reach import ANY_WORD, Words
from ...syntax import assignment_of, dotted, find, last_name, targets_of
from .. import assumptions
from ..facts import Crossing, Duplicate, Failure, Site, StaleRead
from ..imports import side_effects
from ..libraries import expressions as library_expressions
from ..libraries import helpers
from ..pickle import lookup
from ..pickle.dump import Pickler
from ..pickle.load import Unpickler
from ..state.frames import DeadEnd, Frame
from ..state.machine import Machine, Phase
from ..state.places import LibraryState, Slot
from ..state.values import Definition, Function, Instance, Slots, Unknown, Values, Write
from . import left_out, logs, lost_globals, needs_at_import
from .boundaries import Delivery
from .environment import Environment
from .file_descriptors import FileDescriptors
from .first_arguments import FirstArguments
from .global_writes import GlobalWrites
from .inbox import Inbox
from .reimport import SHARED_VIEW, Reimport


class Child:
    def __init__(self, vm: Machine, writes: GlobalWrites, reimport: Reimport, environment: Environment) -> None:
        self._vm = vm
        self._writes = writes
        self._reimport = reimport
        self._environment = environment
        self.descriptors = FileDescriptors()
        self.first_arguments = FirstArguments(vm, writes)
        self.inbox = Inbox()
        self.lookout: left_out.Lookout | None = None
        """While a worker runs that may miss an attribute."""
        self._done: set[Hashable] = set()
        self.lacking = Words()
        """Code that has to do with what the present worker lacks has one of these."""
        self._set_by_tasks: defaultdict[Instance, set[Slot]] = defaultdict(set)
        """For each pool, what its tasks so far have left for the next."""

    def receive(self, delivery: Delivery) -> None:
        """The heap must be as importing left it."""
        vm = self._vm
        sent = delivery.message.pickled if delivery.message else delivery.pickled
        not_found = [Crossing(delivery.boundary, failure) for failure in self._not_found(sent, delivery)]
        if not delivery.message:  # A message fails only in a worker that takes it.
            vm.facts.crossings += not_found
        side_effects.run_catalogued_effects(vm)
        lost = self._lost(delivery)
        # An entry's caller may pass what makes them again, such as a `worker_init_fn`.
        dropped = list(left_out.dropped_by(vm, delivery.pickled)) if delivery.boundary.in_script else []
        work = (
            delivery.boundary.is_loader or delivery.boundary.handed[0],
            delivery.setup + delivery.runs,
            *delivery.looked_up,
            *((slot, write.site) for slot, write in lost.items()),
            *((each.hook, each.name) for each in dropped),
            *(each.site for each in delivery.pickled.failing_if_used),
        )
        if work in self._done:
            return
        is_incomplete = dropped or delivery.pickled.failing_if_used or _shared_views(delivery)
        self.lacking = self._words_of(lost)
        if is_incomplete or (delivery.message and not_found) or self._may_notice(sent):
            self._done.add(work)
            self.lookout = left_out.Lookout(vm, dropped) if dropped else None
            stale_reads = self._stale_reads(delivery)
            failures = (*self.descriptors.failures.values(), *(self.lookout.failures() if self.lookout else ()))
            vm.facts.crossings += (Crossing(delivery.boundary, failure) for failure in failures)
            if self.inbox.is_taken:
                vm.facts.crossings += not_found
            self.lookout = None
            if self._run_what_may_repeat(stale_reads):
                stale_reads = self._stale_reads(delivery)
            for stale_read in stale_reads:
                vm.observer.found_unrepeated(stale_read.written)
                vm.facts.stale_reads.append(stale_read)
            if delivery.runs or delivery.message:
                left = assumptions.losses.left_for_later_tasks(self._writes.by_worker, self._writes.worker_reads)
                self._set_by_tasks[delivery.owner] |= left
            self._run_exports()
            vm.facts.duplicates += self._duplicates(delivery)

    def _stale_reads(self, delivery: Delivery) -> list[StaleRead]:
        vm, writes = self._vm, self._writes
        with vm.heap.temporarily():
            self._work(delivery)
        lost = self._lost(delivery)  # Only now, as the work has run more of what its imports do.
        lost = lost_globals.out_of_reach(vm, lost) if vm.past_the_budget else lost
        if any(isinstance(place, LibraryState) and place.kind == "set-up" for place, _ in lost):
            needs_at_import.record(vm, writes, delivery)
        return [
            *lost_globals.stale_reads(vm, writes, delivery, lost),
            *self.first_arguments.stale_reads.values(),
            *logs.lost_records(writes, delivery.boundary, lost),
        ]

    def _lost(self, delivery: Delivery) -> dict[Slot, Write]:
        for source in list(self._writes.from_environment.values()) if self._environment.variables else ():
            side_effects.run_uses_of_environment(self._vm, source)  # It may copy all variables into its globals.
        return dict(lost_globals.lost_writes(self._writes, delivery, self._environment))

    def _run_what_may_repeat(self, stale_reads: list[StaleRead]) -> bool:
        """Imports run only as far as they are needed, and one may do what the parent has done. False if all had run."""
        vm, words = self._vm, Words().union(*map(self._words_of_set_up, stale_reads))
        homes = {each.written.source for each in stale_reads}
        if any(each.holds == "singleton" for each in stale_reads):  # Any import may be the first to ask for it.
            homes.update(vm.project.import_closure(vm.facts.source))
        return side_effects.run_calls_that_name(vm, words, homes)

    def _words_of_set_up(self, stale_read: StaleRead) -> Words:
        """Code that does what the parent has done has one of these."""
        if stale_read.kind == "log":
            return Words(self._vm.catalog.set_up_words("logging"))
        written = stale_read.written
        if stale_read.holds == "singleton":
            return Words({last_name(getattr(written.node, "func", None))} - {""})
        packages = written.source.outline.packages if stale_read.kind == "set-up" else ()
        functions = () if written.source is self._vm.facts.source else functions_around(*written)
        return Words(function.name for function in functions).union(*map(self._vm.catalog.set_up_words, packages))

    def _words_of(self, lost: dict[Slot, Write]) -> Words:
        others = (self._writes.words_of(slot) for slot in lost if not logs.is_of_the_log(slot))
        return self._reimport.unshared_words.union(logs.methods_that_may_lose(lost), *others)

    def _may_notice(self, sent: Pickler) -> bool:
        words, reach = self.lacking, self._vm.reach
        return words >= ANY_WORD or any(
            reach.has_one_of(words, *site, site not in sent.callables) for site in sent.code
        )

    def _not_found(self, sent: Pickler, delivery: Delivery) -> Iterator[Failure]:
        vm = self._vm
        for definition, (root, path) in sent.by_name.items():
            named = lookup.name_giver(definition)
            if named.module.is_main and not vm.facts.is_run_again:
                is_missing = delivery.boundary.in_script
            else:
                is_missing = not lookup.look_up(vm, named) and not vm.facts.worker_exits_at_import
            if is_missing:
                captures = self._guarded_variables(named, delivery)
                yield Failure("guarded", named.qualname, named.site, root, path, captures=captures)

    def _guarded_variables(self, definition: Definition, delivery: Delivery) -> tuple[str, ...]:
        """Those that a function reads, and would still lack above the guard."""
        variables = self._vm.main.attrs
        if not (isinstance(definition, Function) and variables.place):
            return ()
        lacking = (name for name in free_names(*definition.site) if name not in variables.slots)
        written = ((name, delivery.parent.writes.get((variables.place, name), ())) for name in lacking)
        return tuple(name for name, writes in written if any(assignment_of(w.site.node) for w in writes))

    def _work(self, delivery: Delivery) -> None:
        vm, boundary = self._vm, delivery.boundary
        outer = vm.frame, vm.phase, vm.in_script
        vm.frame = Frame(vm.main, (boundary.handed + boundary.started)[-1], None, None)
        vm.phase, vm.in_script, vm.way_to_worker = Phase.WORKER, boundary.in_script, delivery.parent.path
        self._writes.begin_worker(self._set_by_tasks[delivery.owner])
        self._reimport.worker_uses.clear()
        self.first_arguments.watch(delivery)
        vm.past_the_budget.clear()
        try:
            with vm.with_new_budget(), suppress(DeadEnd):
                unpickler = Unpickler(vm, delivery.pickled)
                variables: Slots = {name: unpickler.load(values) for name, values in delivery.variables.items()}
                for name, values in variables.items():
                    vm.heap.write(vm.process, helpers.Received(name), values)
                self._writes.worker_reads = {
                    slot: read
                    for slot, read in self._writes.worker_reads.items()
                    if _restores_what_was_dropped(read, delivery.pickled) and not logs.is_of_the_log(slot)
                }
                views = (view for view in _shared_views(delivery) if view in unpickler.copies)
                self._reimport.copied_views = {unpickler.copies[view]: view for view in views}
                self.inbox.watch(delivery.message, unpickler.copies)
                self.descriptors.watch(delivery.pickled, unpickler.copies)
                if self.lookout:
                    self.lookout.watch(unpickler.copies)
                for text in delivery.setup:
                    self._run(text, variables)
                for text in delivery.runs:
                    vm.read_whole(*self._run(text, variables))
        finally:
            vm.frame, vm.phase, vm.in_script = outer

    def _run(self, text: str, variables: Slots) -> Values:
        with self._vm.on_a_detour():
            return library_expressions.evaluate(self._vm, text, variables)

    def _run_exports(self) -> None:
        """A module may hand what it has made to its later imports, through the environment."""
        for made in self._reimport.worker_uses:
            side_effects.run_uses_of_environment(self._vm, made.source)

    def _duplicates(self, delivery: Delivery) -> Iterator[Duplicate]:
        inherited = chain(*self._environment.variables.values())
        handed_on = {value.origin for value in inherited if isinstance(value, Unknown)}
        for made, use in self._reimport.worker_uses.items():
            # A scratch path of a worker's own is harmless, while a lock or queue of its own has no purpose.
            has_a_purpose = use.what == "path" or made in self._reimport.passed_on
            statement = _statement_at(made)
            if statement and self._writes.is_replaced_by_worker(statement):
                continue
            if not has_a_purpose or (made in self._reimport.parent_uses and made not in handed_on):
                name = use.name or next(map(dotted, targets_of(statement) if statement else ()), "")
                yield Duplicate(delivery.boundary, use.what, name, made, use.site)


def _restores_what_was_dropped(read: Site, pickled: Pickler) -> bool:
    """Whether it is in a `__setstate__` beside a `__getstate__`, or in a method that this calls.

    What a constructor reads, the state mostly overwrites.
    """
    cls = _statement_at(read)
    if cls is None or cls not in (_statement_at(part.hook) for part in pickled.parts.values() if part.hook):
        return False
    hooks = (each for each in find(cls, ast.FunctionDef) if each.name == "__setstate__")
    restorers = {"__setstate__", *(use[0] for hook in hooks for use in uses_of_self(read.source, hook))} - {"__init__"}
    return any(each.name in restorers for each in functions_around(*read))


def _shared_views(delivery: Delivery) -> list[Instance]:
    """The arrays whose memory a forked worker would have shared with the parent."""
    return [each for each in delivery.pickled.inherited_under_fork if each.cls == SHARED_VIEW]


def _statement_at(site: Site) -> ast.stmt | None:
    statements = site.source.tree.body if site.source.tree else []
    return next((s for s in statements if s.lineno <= site.node.lineno <= (s.end_lineno or 0)), None)
