"""Boundaries: workers start, and values cross to them."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from ...catalog.schema import Entry, Workers
from ..driver import demand
from ..facts import Boundary, Crossing
from ..libraries import expressions as library_expressions
from ..pickle.dump import STARTED, Pickler
from ..python import conditions, containers, iteration
from ..state.frames import Frame
from ..state.machine import Machine, Phase
from ..state.values import ANYTHING, NONE, TRUE, Class, Instance, Slots, Value, Values, present
from . import start_methods

_PATCHED_PICKLER = re.compile(r"(?m)^[ \t\w.]*\b(ForkingPickler|reduction\.dump)[\w.]* = ")
_MOCKED_WORKERS = re.compile(r"""(patch|setattr).*(Process|Pool|DataLoader)\w*["']""")
OFFERED_ROLES = ("dataset", "transform", "process")


class Delivery(NamedTuple):
    """Work for the child run."""

    boundary: Boundary
    pickled: Pickler
    variables: Slots
    runs: tuple[str, ...]
    parent_writes: Slots
    """What the parent had written when the workers started: a forked one would have inherited it."""


def prepare(vm: Machine, owner: Instance, context: Values) -> None:
    """An object with workers has been built."""
    vm.traffic.events += 1
    stack = vm.stack()
    # A subclass's `super().__init__()` says less than the call that makes the object.
    is_made_by_call = owner.site in stack and isinstance(owner.site.node, ast.Call)
    owner.built = stack[stack.index(owner.site) :] if is_made_by_call else stack
    workers = _workers_of(owner)
    assert workers is not None
    variables = library_expressions.variables_of(vm, owner)
    if context:
        owner.arguments["context"] = context
    elif workers.context != "None":
        start_methods.note_forced(vm, library_expressions.evaluate(vm, workers.context, variables))
    if _is_enabled(vm, workers, variables):
        if owner.entry and not owner.entry.per_process:
            vm.traffic.owners[owner] = workers.loader
    elif workers.loader:
        for text in workers.sends:
            for value in library_expressions.evaluate(vm, text, variables):
                if isinstance(value, Instance):
                    note_direct_use(vm, value)


def start(vm: Machine, owner: Instance, is_seen: bool = True) -> None:
    workers = _workers_of(owner)
    if workers is None:
        return
    variables = library_expressions.variables_of(vm, owner)
    if not _is_enabled(vm, workers, variables):
        # Without workers the parent reads the items itself, and so opens whatever is opened on first use.
        if is_seen and workers.loader and workers.sends and vm.phase is not Phase.REIMPORT and not vm.in_test:
            library_expressions.evaluate(vm, f"{workers.sends[0]}[]", variables)
        return
    if not _is_forked(vm, owner, workers, variables):
        boundary = _boundary(vm, owner, workers, is_task=False)._replace(is_seen=is_seen)
        if workers.reruns_main and is_seen and vm.is_repeated_by_workers:
            vm.facts.starts_at_import.append(boundary)
            demand.need_for_path(vm)
        if workers.reruns_main and vm.phase is not Phase.REIMPORT and not vm.imports.under_way:
            vm.facts.boundaries.append(boundary)
        is_again = STARTED in owner.attrs.slots and owner.role != "process" and not workers.loader
        if vm.phase is not Phase.REIMPORT and not is_again:
            vm.traffic.writes_at_start[owner] = dict(vm.ledger.parent_writes.slots)
            _send(vm, owner, boundary, variables, None)
    if is_seen and not workers.loader:
        vm.heap.write(owner.attrs, STARTED, TRUE)
        vm.traffic.process_starts += owner.role == "process"


def give_task(vm: Machine, owner: Instance, task: Entry, variables: Slots) -> None:
    """A task is pickled whatever the start method is."""
    workers = _workers_of(owner)
    if workers and vm.phase is not Phase.REIMPORT and _is_enabled(vm, workers, variables):
        _send(vm, owner, _boundary(vm, owner, workers, is_task=True), variables, task)


def let_go(vm: Machine, value: Value, depth: int) -> None:
    """Code that is not followed gets the value, and is taken to iterate any loader or generator in it."""
    if not isinstance(value, Instance):
        return
    if (workers := _workers_of(value)) and workers.loader:
        start(vm, value, is_seen=False)
    elif value.paused and vm.traffic.owners:
        iteration.iterate(vm, (value,))
    elif depth and vm.traffic.owners:
        for table in (value.items, value.attrs):
            for values in list(table.slots.values()) if table else ():
                for inner in values:
                    let_go(vm, inner, depth - 1)


def note_direct_use(vm: Machine, instance: Instance) -> None:
    """The checked file indexes, iterates or calls the value in its own process, so it is not latent there."""
    if instance.role not in OFFERED_ROLES or instance in vm.coverage.used_in_parent or vm.phase is Phase.WORKER:
        return
    frame: Frame | None = vm.frame
    while frame is not None:
        if any(cls.entry and cls.entry.role in OFFERED_ROLES for cls in frame.owner):
            return  # A dataset's own methods run wherever the dataset does.
        frame = frame.caller
    vm.coverage.used_in_parent.add(instance)
    pickler = Pickler(vm, vm.site())
    pickler.dump("", (instance,))
    vm.facts.used_without_workers.update(failure.cause for failure in pickler.failures)
    _note_known_use(vm, pickler)


def _send(vm: Machine, owner: Instance, boundary: Boundary, variables: Slots, task: Entry | None) -> None:
    workers = _workers_of(owner)
    assert workers is not None
    pickler = Pickler(vm, boundary.handed[0], "dill" if vm.facts.source.matches(_PATCHED_PICKLER) else workers.pickler)
    sent = _dump_all(vm, pickler, workers.sends, variables)
    if task:
        pickler.failures.clear()  # Those were met at the start, if at all.
        pickler.is_task = True
        sent |= _dump_all(vm, pickler, task.tasks[:1], variables)
    # Of a task only the function is worth a closer look: data that cannot be pickled fails under fork too.
    demand.need(vm, tuple(pickler.unseen) if not task or task.runs else ())
    sent |= _dump_all(vm, pickler, task.tasks[1:] if task else (), variables)
    _note_known_use(vm, pickler)
    if _expects_failure(vm):
        return
    is_channel = owner.entry is not None and bool(owner.entry.per_process)
    crossings = vm.facts.channelled if is_channel else vm.facts.crossings
    crossings += (Crossing(boundary, failure) for failure in pickler.failures)
    writes = vm.traffic.writes_at_start.get(owner)
    if writes is not None and workers.reruns_main and vm.phase is not Phase.WORKER and not vm.imports.under_way:
        runs = workers.setup + (task.runs if task else ())
        key = (boundary.handed, runs, *(definition.site for definition in pickler.by_name))
        vm.traffic.deliveries.setdefault(key, Delivery(boundary, pickler, sent, runs, writes))


def _dump_all(vm: Machine, pickler: Pickler, texts: tuple[str, ...], variables: Slots) -> Slots:
    """Gives what the worker will have under each name."""
    sent: Slots = {}
    for text in texts:
        name = text.replace("[]", "")
        values = present(library_expressions.evaluate(vm, text, variables)) or ANYTHING
        pickler.dump(name, values)
        for _ in range(text.count("[]")):
            values = containers.new_sequence(vm, "list", iteration.Items([], values))
            pickler.dump(name, values)
        sent[name] = values
    return sent


def _note_known_use(vm: Machine, pickler: Pickler) -> None:
    for instance in pickler.parts:
        vm.coverage.used_classes.update(base.site for base in instance.mro if isinstance(base, Class))


def _expects_failure(vm: Machine) -> bool:
    """Whether the program deals with a pickling error, or is a test that puts mocks in the place of the workers."""
    if vm.expecting_errors or any("PicklingError" in h.catches and not h.raises_again for h in vm.handlers):
        return True
    return vm.facts.source.is_test and vm.facts.source.matches(_MOCKED_WORKERS)


def _is_enabled(vm: Machine, workers: Workers, variables: Slots) -> bool:
    values = library_expressions.evaluate(vm, workers.enabled, variables)
    demand.need(vm, values)
    return conditions.truth(vm, values) is not False


def _is_forked(vm: Machine, owner: Instance, workers: Workers, variables: Slots) -> bool:
    context = library_expressions.evaluate(vm, workers.context, variables)
    demand.need(vm, context)
    return start_methods.is_forked(vm, owner.arguments.get("context", NONE) if context == NONE else context)


def _boundary(vm: Machine, owner: Instance, workers: Workers, is_task: bool) -> Boundary:
    vm.traffic.events += 1
    stack = vm.stack()
    is_single = not workers.loader and "initializer" not in workers.sends
    return Boundary(workers.name, workers.loader, is_single, stack if is_task else owner.built, stack, vm.in_script)


def _workers_of(instance: Instance) -> Workers | None:
    return instance.entry.workers if instance.entry and instance.built else None
