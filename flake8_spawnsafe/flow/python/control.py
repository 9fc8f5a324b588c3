"""Loops, exceptions and context managers."""

from __future__ import annotations

import ast
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from functools import partial
from typing import Any

from ... import limits
from ...index.questions import assigned_names, imported_by, stored_keys
from ...project.sources import Source
from ...syntax import dotted, find, last_name, statements_in
from .. import assumptions
from ..logic import terms
from ..logic.paths import Path
from ..state.alternatives import derived_from
from ..state.arguments import Arguments
from ..state.frames import DeadEnd, Handler, Junction, Loop
from ..state.heap import Changes
from ..state.machine import Machine, Phase
from ..state.values import ANYTHING, NONE, Class, Instance, Library, Value, Values
from . import calls, conditions, expressions, functions, iteration, names, statements


def _for(vm: Machine, statement: ast.For | ast.AsyncFor) -> None:
    items = iteration.iterate(vm, expressions.evaluate_object(vm, statement.iter))

    def rounds() -> Generator[None]:
        for item, is_one in planned:
            if not is_one:
                _widen(vm, statement)
            for _ in [None] if is_one else _once_or_twice(vm):
                statements.assign(vm, statement.target, item)
                yield

    frame, outer = vm.frame, vm.frame.rounds
    copies_many = len(items.known) > limits.UNROLLED_ITEMS and _only_copies(frame.source, statement)
    planned = list(iteration.rounds(vm, items, each_key_counts=copies_many and vm.is_precise))
    frame.rounds *= len(planned) or 1
    try:
        with closing(rounds()) as each_round:
            _loop(vm, statement, each_round, may_be_empty=not items.known)
    finally:
        frame.rounds = outer


def _only_copies(source: Source, loop: ast.For | ast.AsyncFor) -> bool:
    """As `for name, value in options.items(): setattr(self, name, value)`. One round for all would mix the options."""
    is_short = sum(1 for _ in statements_in(loop.body)) <= limits.COPYING_STATEMENTS
    return is_short and any(name.id in stored_keys(source, loop) for name in find(loop.target, ast.Name))


def _while(vm: Machine, statement: ast.While) -> None:
    _widen(vm, statement)
    outcome = conditions.decide(vm, statement.test)
    with closing(_once_or_twice(vm)) as rounds:
        _loop(vm, statement, [] if outcome is False else rounds, may_be_empty=outcome is None)


def _once_or_twice(vm: Machine) -> Generator[None]:
    """One round stands for any number, unless it leaves something behind that the next would meet."""
    mark, next_may_differ = vm.heap.mark(), vm.observer.watch_round()
    is_outdated, steps = vm.knowledge.watch_round(mark), vm.all_steps
    yield
    is_short = vm.all_steps - steps < limits.SHORT_ROUND_STEPS
    if not vm.repeating and (next_may_differ() or (is_short and is_outdated())):
        vm.heap.path = mark.path
        vm.repeating = True
        try:
            yield
        finally:
            vm.repeating = False
    vm.heap.summarise(mark)


def _widen(vm: Machine, loop: ast.stmt) -> None:
    for name in assigned_names(vm.frame.source, loop):
        names.widen(vm, name)


def _loop(vm: Machine, loop: ast.For | ast.AsyncFor | ast.While, rounds: Iterable[None], may_be_empty: bool) -> None:
    """A loop is taken to go round: what its body clears is cleared. It is skipped only if no round comes to an end."""
    frame = vm.frame
    outer = frame.loop
    end = Junction(vm)
    vm.nesting += 1
    outermost = vm.knowledge.begin_loop()
    try:
        try:
            for _ in rounds:
                next_round = Junction(vm)
                frame.loop = Loop(loop, end, next_round)
                with suppress(DeadEnd):
                    statements.execute_block(vm, loop.body)
                    next_round.arrive()
                next_round.meet()
        except DeadEnd:
            if not may_be_empty:
                raise
            vm.heap.undo(end.mark)
        frame.loop = outer
        if end.results and isinstance(loop, ast.While) and isinstance(loop.test, ast.Constant):
            raise DeadEnd  # `while True` is left only through its breaks.
        statements.execute_block(vm, loop.orelse)
    except DeadEnd:
        vm.nesting -= 1
    else:
        vm.nesting -= 1
        end.arrive()
    finally:
        frame.loop = outer
        vm.knowledge.loop = outermost
    end.meet()
    vm.heap.path = end.mark.path  # It may have had no round at all.


def _leave_loop(vm: Machine, statement: ast.Break | ast.Continue) -> None:
    if loop := vm.frame.loop:
        (loop.next_round if isinstance(statement, ast.Continue) else loop.end).jump()


def _try(vm: Machine, statement: ast.Try | ast.TryStar) -> None:
    if not statement.finalbody:
        return _try_except(vm, statement)
    frame = vm.frame
    outer = frame.cleanups
    finish = partial(_clean_up, vm, vm.heap.path, partial(statements.execute_block, vm, statement.finalbody))
    frame.cleanups = (*outer, finish)
    try:
        _try_except(vm, statement)
    finally:
        frame.cleanups = outer
    return finish()


def _clean_up(vm: Machine, start: Path, run: Callable[[], object]) -> None:
    """It also follows an exception, so no test since the start of the block is sure to have been passed."""
    with vm.knowledge.aside(start):
        vm.budget.clean_up(run)


def _try_except(vm: Machine, statement: ast.Try | ast.TryStar) -> None:
    if all(map(_only_passes_on, statement.handlers)):
        for clause in statement.handlers if vm.phase is Phase.WORKER and not vm.strict else ():
            _look_into(vm, clause)
        statements.execute_block(vm, statement.body)
        statements.execute_block(vm, statement.orelse)
        return
    handlers = [
        Handler(_caught_by(clause), Junction(vm), vm.frame, _ends_in_raise(clause)) for clause in statement.handlers
    ]
    has_ended, returns = False, len(vm.frame.returns.results)

    def attempt() -> None:
        nonlocal has_ended
        outer = vm.handlers
        vm.handlers = [*outer, *reversed(handlers)]
        try:
            with vm.in_doubt():
                statements.execute_block(vm, statement.body)
            has_ended = True
        finally:
            vm.handlers = outer
            has_ended |= len(vm.frame.returns.results) > returns
            # Anything may raise. Taking that to happen last keeps what the body cleared, cleared.
            for handler in handlers if has_ended and not vm.strict else ():
                handler.junction.arrive()
        statements.execute_block(vm, statement.orelse)

    def handle(clause: ast.ExceptHandler, junction: Junction) -> None:
        is_sure_to_raise = junction.results and not has_ended
        if not is_sure_to_raise and _is_for_a_missing_library(vm, clause):
            raise DeadEnd
        if junction.results or vm.strict:
            junction.meet()
        vm.heap.path = junction.mark.path  # It may be a test in the body that has raised.
        if vm.is_tracking and assumptions.forking.is_for_a_missing_fork(_caught_by(clause), statement.body):
            if vm.knowledge.rules_out(terms.WINDOWS):
                raise DeadEnd
            vm.knowledge.learn(terms.WINDOWS)
        if clause.name:
            names.store(vm, clause.name, ANYTHING)
        with vm.in_doubt():
            statements.execute_block(vm, clause.body)

    clauses = zip(statement.handlers, handlers, strict=True)
    vm.branch([attempt, *(partial(handle, clause, handler.junction) for clause, handler in clauses)])


def recover(vm: Machine, attempt: Callable[[], Values], class_name: str, fallback: Values) -> Values:
    """As `try: return attempt()` with `except class_name: return fallback`."""
    handler = Handler(frozenset({class_name}), Junction(vm), vm.frame)

    def guarded() -> Values:
        outer, vm.handlers = vm.handlers, [*vm.handlers, handler]
        try:
            return attempt()
        finally:
            vm.handlers = outer

    def handle() -> Values:
        handler.junction.meet()
        return fallback

    return vm.branch((guarded, handle))


def _is_for_a_missing_library(vm: Machine, clause: ast.ExceptHandler) -> bool:
    """Libraries are taken to be installed, but a handler may be what finds the project's module."""
    if not _caught_by(clause) <= {"ImportError", "ModuleNotFoundError"}:
        return False
    imports = (each for each in statements_in(clause.body) if isinstance(each, ast.Import | ast.ImportFrom))
    found = (vm.project.find(item.module, vm.frame.source) for each in imports for item in imported_by(each))
    return not any(found)


def _look_into(vm: Machine, clause: ast.ExceptHandler) -> None:
    """Only for the globals that it reads and the records that it logs."""
    with vm.heap.temporarily(), vm.in_doubt(), suppress(DeadEnd):
        if clause.name:
            names.store(vm, clause.name, ANYTHING)
        statements.execute_block(vm, clause.body[:-1])


def _only_passes_on(clause: ast.ExceptHandler) -> bool:
    """It logs or tidies up, and raises the same error again. So it catches nothing."""
    match clause.body:
        case [*_, ast.Raise(raised)] if raised is None or dotted(raised) == clause.name:
            return _ends_in_raise(clause)
    return False


def _ends_in_raise(clause: ast.ExceptHandler) -> bool:
    """On every path. To exit is to raise too."""
    if any(isinstance(each, ast.Return | ast.Break | ast.Continue) for each in statements_in(clause.body)):
        return False
    callees = (getattr(each.value, "func", None) for each in clause.body if isinstance(each, ast.Expr))
    return any(isinstance(each, ast.Raise) for each in clause.body) or "exit" in map(last_name, callees)


def _caught_by(clause: ast.ExceptHandler) -> frozenset[str]:
    if clause.type is None:
        return frozenset({"BaseException"})
    classes = clause.type.elts if isinstance(clause.type, ast.Tuple) else [clause.type]
    return frozenset(dotted(node).rpartition(".")[2] for node in classes)


def _raise(vm: Machine, statement: ast.Raise) -> None:
    exception = statement.exc.func if isinstance(statement.exc, ast.Call) else statement.exc
    for argument in statement.exc.args if isinstance(statement.exc, ast.Call) else ():
        if isinstance(argument, ast.Call):  # As in `raise SystemExit(main())`.
            expressions.evaluate(vm, argument)
    raised = expressions.evaluate(vm, exception)[0] if exception else None
    bases = raised.mro if isinstance(raised, Class) else [raised]
    known = (
        base.name if isinstance(base, Library) else base.qualname for base in bases if isinstance(base, Library | Class)
    )
    vm.throw(*([name.rpartition(".")[2] for name in known][::-1] or ["Exception"]))


def _with(vm: Machine, statement: ast.With | ast.AsyncWith) -> None:
    first = statement.items[0].context_expr
    if isinstance(first, ast.Call) and dotted(first.func).rpartition(".")[2] == "suppress" and not statement.items[1:]:
        return _try_except(vm, ast.Try(statement.body, [ast.ExceptHandler(ast.Tuple(first.args), None, [])], [], []))
    frame = vm.frame
    outer, expecting_errors = frame.cleanups, vm.expecting_errors
    prefix = "__a" if isinstance(statement, ast.AsyncWith) else "__"
    exits: list[Callable[[], None]] = []

    def exit_from(manager: Value, before: Changes) -> None:
        frame.node = statement
        leave(vm, manager, f"{prefix}exit__", before)

    try:
        for item in statement.items:
            managers = expressions.evaluate_object(vm, item.context_expr)
            mark = vm.heap.mark()
            entered = enter(vm, managers, f"{prefix}enter__")
            before = vm.heap.before(mark)
            exits += (partial(_clean_up, vm, mark.path, partial(exit_from, manager, before)) for manager in managers)
            frame.cleanups = (*outer, *exits)
            vm.expecting_errors += _expects_error(item.context_expr, managers)
            if item.optional_vars:
                statements.assign(vm, item.optional_vars, entered)
        statements.execute_block(vm, statement.body)
    finally:
        frame.cleanups, vm.expecting_errors = outer, expecting_errors
    for pending in reversed(exits):
        pending()
    return None


def _expects_error(node: ast.expr, managers: Values) -> bool:
    if isinstance(node, ast.Call) and dotted(node.func).startswith("self.assertRaises"):
        return True
    return any(isinstance(manager, Instance) and manager.role == "expects-error" for manager in managers)


def enter(vm: Machine, managers: Values, method: str = "__enter__") -> Values:
    return vm.knowledge.for_each(managers, managers, lambda manager: _enter(vm, manager, method))


def _enter(vm: Machine, manager: Value, method: str) -> Values:
    if not isinstance(manager, Instance):
        return derived_from((manager,))
    if manager.paused:
        return functions.resume(vm, manager.paused, stops_at_yield=True) or ANYTHING
    # A library's context manager nearly always gives itself.
    return calls.call_special(vm, manager, method, Arguments([])) or ((manager,) if manager.entry else ANYTHING)


def leave(vm: Machine, manager: Value, method: str, before: Changes) -> None:
    if isinstance(manager, Instance) and manager.paused:
        # A generator cannot be taken up in the middle, so its first half is undone and it is run from the top.
        vm.heap.join(vm.heap.mark(), [before])
        functions.resume(vm, manager.paused)
    elif isinstance(manager, Instance):
        calls.call_special(vm, manager, method, Arguments([NONE, NONE, NONE]))


EXECUTORS: dict[type, Callable[[Machine, Any], None]] = {
    ast.For: _for,
    ast.AsyncFor: _for,
    ast.While: _while,
    ast.Break: _leave_loop,
    ast.Continue: _leave_loop,
    ast.Try: _try,
    ast.TryStar: _try,
    ast.Raise: _raise,
    ast.With: _with,
    ast.AsyncWith: _with,
}
