"""Start methods: asking for one, setting one, and telling which one workers get."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from ...index.idioms import START_METHODS, tests_for_spawn
from .. import assumptions
from ..facts import FORKSERVER_IS_DEFAULT, Site, StartMethodClash
from ..imports import side_effects
from ..logic import terms
from ..python import conditions
from ..state.alternatives import constant, present, strings, union
from ..state.machine import Machine, Phase
from ..state.tracked import Tracked, condition_of
from ..state.values import ABSENT, FALSE, MISSING, NONE, Const, Library, PlatformChoice, Slots, Value, Values, Write
from .reimport import is_left_to_the_parent

STANDARD = "multiprocessing"
_FIXED_BY_ASKING = "fixed by asking"
_ASKED_AT_IMPORT = "asked at import"
"""Each makes a key in the process's state, together with a `Default`."""
_STARTERS = "the packages that have started the script's workers"
_FORK_BY_PLATFORM = Const("fork", PlatformChoice)


class Default(NamedTuple):
    """A key in the process's state. Each of `multiprocessing` and its forks has a default of its own."""

    package: str


def call(vm: Machine, callee: Library, action: str, variables: Slots) -> Values:
    method, default = variables.get("method", NONE), Default(callee.name.partition(".")[0])
    if action != "context":
        vm.ask_which_process()
    if action == "get":
        return callee.context or _get(vm, default, conditions.truth(vm, variables.get("allow_none", FALSE)) is False)
    record_forced(vm, method)
    if action == "context":
        return (Library(callee.name.rpartition(".")[0], context=() if method == NONE else method),)
    vm.facts.chooses_a_start_method = True
    if conditions.truth(vm, variables.get("force", FALSE)) is False and not vm.would_catch("RuntimeError"):
        _record_clash(vm, default, method)
    is_forked = any(map(assumptions.forking.is_explicit_fork, vm.process.slots.get(default, ())))
    if not (is_forked and vm.imports.under_way):  # Imports are run out of order, so that fork may really come later.
        vm.heap.write(vm.process, default, method)
    vm.heap.write(vm.process, (_FIXED_BY_ASKING, default), None)
    return NONE


def chosen(vm: Machine) -> tuple[tuple[Hashable, Values], ...]:
    """The defaults that the program has set."""
    return tuple((key, values) for key, values in vm.process.slots.items() if isinstance(key, Default))


def methods_of(vm: Machine, context: Values, package: str = STANDARD) -> Values:
    """The start methods that workers with this context may get. None stands for the platform's own."""
    if vm.phase is Phase.SCRIPT:  # Not journalled: the child's run needs it.
        vm.process.slots[_STARTERS] = union(vm.process.slots.get(_STARTERS, ()), constant(package))
    methods = _each_replaced(vm, context, lambda each: each.context or NONE if isinstance(each, Library) else (each,))
    vm.facts.chooses_a_start_method |= methods != NONE and methods != constant(vm.facts.default_method)
    return _each_replaced(vm, methods, lambda method: _default(vm, package) if method == NONE[0] else (method,))


def _default(vm: Machine, package: str) -> Values:
    side_effects.run_catalogued_effects(vm)
    chosen = vm.process.slots.get(Default(package), ABSENT)
    return _each_replaced(vm, chosen, lambda method: _platforms_own(vm) if method is MISSING else (method,))


def _platforms_own(vm: Machine) -> Values:
    if not vm.is_precise:
        return NONE
    forks = terms.by_platform(True, False, False)
    if vm.pythons[-1] >= FORKSERVER_IS_DEFAULT:
        forks = terms.all_of((forks, terms.compared("<", terms.MINOR_VERSION, terms.literal(FORKSERVER_IS_DEFAULT[1]))))
    return Tracked.of((*NONE, _FORK_BY_PLATFORM), None, {NONE[0]: terms.negation(forks), _FORK_BY_PLATFORM: forks})


def _each_replaced(vm: Machine, values: Values, replace: Callable[[Value], Values]) -> Values:
    """Those that are possible on the present path, each with its condition."""
    options = list(map(replace, values))
    ways = [condition_of(values, value) for value in values]
    return vm.knowledge.possible(Tracked.merged(union(*options), options, ways))


def assume_no_fork(vm: Machine, methods: Values) -> None:
    """What a program does only where its workers are forked is no concern of the others."""
    if vm.is_precise:
        vm.knowledge.learn(terms.any_of(condition_of(methods, m) for m in methods if m != _FORK_BY_PLATFORM))


def may_all_be_forked(methods: Values) -> bool:
    """Whether the program may have asked for fork, or nothing is known of its start method."""
    known = [method.value for method in methods if isinstance(method, Const) and method.value in (None, *START_METHODS)]
    return any(map(assumptions.forking.is_explicit_fork, methods)) or all(method == "fork" for method in known)


def may_be_forkserver(vm: Machine, methods: Values) -> bool:
    return "forkserver" in strings(methods) or (NONE[0] in methods and vm.pythons[-1] >= FORKSERVER_IS_DEFAULT)


def record_forced(vm: Machine, methods: Values) -> None:
    if methods and all(map(assumptions.forking.is_explicit_fork, methods)) and vm.frame.source is vm.facts.source:
        vm.facts.forced_forks.append(vm.site())


def _get(vm: Machine, default: Default, fixes_it: bool) -> Values:
    methods = vm.process.slots.get(default, ())
    # A platform that was given fork has no findings, so only the others need an answer.
    chosen = present(tuple(method for method in methods if method != _FORK_BY_PLATFORM) or methods)
    platforms_own = constant(vm.facts.default_method)
    if not chosen and default.package == STANDARD and not vm.facts.test_for_spawn:
        vm.facts.test_for_spawn = _next_test_for_spawn(vm.site())
    if fixes_it:
        if not chosen:
            vm.heap.write(vm.process, (_FIXED_BY_ASKING, default), (Write(vm.site(), ()),))
        return chosen or platforms_own
    if vm.is_repeated_by_workers and vm.phase is not Phase.REIMPORT:  # One run stands for parent and child.
        vm.heap.write(vm.process, (_ASKED_AT_IMPORT, default), NONE)
        return chosen or union(NONE, platforms_own)
    return chosen or (NONE if vm.phase in (Phase.SCRIPT, Phase.ENTRY) else platforms_own)


def _next_test_for_spawn(asked: Site) -> Site | None:
    source = asked.source
    tests = tests_for_spawn(source, source.tree) if source.tree else []
    later = [test for test in tests if test.lineno >= asked.node.lineno]
    return Site(source, (later or tests)[0]) if tests else None


def _record_clash(vm: Machine, default: Default, method: Values) -> None:
    asked = vm.process.slots.get((_FIXED_BY_ASKING, default), ())
    if len(asked) == 1 and isinstance(asked[0], Write) and vm.phase is not Phase.WORKER:
        vm.facts.clashes.append(StartMethodClash(vm.stack(), asked[0].site))
    elif vm.is_repeated_by_workers and (_ASKED_AT_IMPORT, default) not in vm.process.slots:
        # A worker begins with the method fixed only in the package that has started it.
        starters = strings(vm.process.slots.get(_STARTERS, ())) if vm.phase is Phase.REIMPORT else []
        is_fixed = not starters or default.package in starters
        is_fork = all(isinstance(value, Const) and value.value == "fork" for value in method)
        if is_fixed and not (is_fork or is_left_to_the_parent(vm)):
            vm.observer.required(vm.frame.tests_on_the_way)
            vm.facts.clashes.append(StartMethodClash(vm.stack(), None))
