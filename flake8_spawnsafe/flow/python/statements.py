"""Executing statements."""

from __future__ import annotations

import ast
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

from ... import limits
from ...index import spelling
from ...project import trees
from ...project.outline import Imported
from ...syntax import FunctionNode, mangle, tests_module_name
from .. import assumptions
from ..imports import modules
from ..state.alternatives import union
from ..state.machine import Machine
from ..state.values import ANYTHING, NONE, Import, Instance, Library, Values
from . import (
    attributes,
    classes,
    conditions,
    containers,
    control,
    expressions,
    functions,
    iteration,
    names,
    operators,
    patterns,
    tracking,
)
from .repeated_tests import repeats_until

_FROZEN = Library("builtins.frozendict")


def execute_block(vm: Machine, block: list[ast.stmt], start: int = 0, end: int | None = None) -> None:
    frame = vm.frame
    position, end = start, len(block) if end is None else end
    while position < end:
        statement = frame.node = block[position]
        if block is frame.top_level:
            vm.importing = statement
        vm.step()
        if isinstance(statement, ast.If):
            position = _if(vm, statement, block, position, end)
        elif type(statement) is ast.Assign and type(statement.value) is ast.IfExp:
            position = _assign_by_choice(vm, statement, statement.value, block, position, end)
        elif executor := _EXECUTORS.get(type(statement)) or control.EXECUTORS.get(type(statement)):
            executor(vm, statement)
        position += 1


def assign(vm: Machine, target: ast.expr, values: Values | None) -> None:
    """None deletes the target."""
    if vm.frame.assumed:
        conditions.forget_assumptions(vm, target)
    if isinstance(target, ast.Name):
        names.store(vm, target.id, values)
    elif isinstance(target, ast.Attribute):
        owners = expressions.evaluate(vm, target.value)
        attributes.put(vm, owners, mangle(target.attr, vm.frame.private), values)
    elif isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Slice):
        is_whole = not (target.slice.lower or target.slice.upper or target.slice.step)
        containers.set_slice(vm, expressions.evaluate(vm, target.value), values, is_whole)
    elif isinstance(target, ast.Subscript):
        containers.set_item(vm, expressions.evaluate(vm, target.value), expressions.evaluate(vm, target.slice), values)
    elif isinstance(target, ast.Starred):
        assign(vm, target.value, containers.new_sequence(vm, "list", iteration.Items([], values or ANYTHING)))
    elif isinstance(target, ast.Tuple | ast.List):
        parts = iteration.unpack(vm, values, target.elts) if values else [None] * len(target.elts)
        for element, part in zip(target.elts, parts, strict=True):
            assign(vm, element, part)
    if vm.is_precise:
        tracking.note_store(vm, target)


def _if(vm: Machine, statement: ast.If, block: list[ast.stmt], position: int, end: int) -> int:
    """Returns the position of the last statement that was run with it."""
    frame = vm.frame
    test = spelling.test_at(frame.source, block, position, statement.test)
    outcome = conditions.decide(vm, test)
    if outcome is None and assumptions.objects.only_lets_go(frame.source, statement):
        outcome = conditions.assume(vm, test, True)
    if outcome is not None:
        importing = vm.importing
        if frame.top_level and vm.main.name == "__main__":
            vm.importing = None if tests_module_name(statement) else importing
        try:
            execute_block(vm, statement.body if outcome else statement.orelse)
        finally:
            vm.importing = importing
        return position

    arms = (partial(execute_block, vm, body) for body in (statement.body, statement.orelse))
    return _take_both(vm, conditions.open_part(vm, test), list(arms), block, position, end)


def _assign_by_choice(
    vm: Machine, statement: ast.Assign, choice: ast.IfExp, block: list[ast.stmt], position: int, end: int
) -> int:
    """As an `if` statement, where its test comes again, or where it picks a key or several values together."""
    test = spelling.plain_test(vm.frame.source, choice.test)
    is_repeated = repeats_until(vm.frame.source, block, position, test) > position
    is_compound = isinstance(statement.targets[0], ast.Tuple | ast.Subscript)
    if not (is_repeated or is_compound) or conditions.decide(vm, test) is not None:
        _assign(vm, statement)
        return position
    return _take_both(vm, test, [partial(_assign, vm, statement)] * 2, block, position, end)


def _take_both(
    vm: Machine, test: ast.expr, arms: list[Callable[[], None]], block: list[ast.stmt], position: int, end: int
) -> int:
    """Where the test comes again, each arm carries on up to there, so that the two tests agree."""
    frame = vm.frame
    may_split = frame.splits < limits.STATE_SPLITS and not vm.budget.is_spent
    last = min(repeats_until(frame.source, block, position, test), end - 1) if may_split else position
    last = last if last == position or vm.is_precise else position

    def carry_on(arm: Callable[[], None]) -> None:
        arm()
        execute_block(vm, block, position + 1, last + 1)

    frame.splits += last > position
    try:
        conditions.take_both(vm, test, partial(carry_on, arms[0]), partial(carry_on, arms[1]))
    finally:
        frame.splits -= last > position
    return last


def _expression(vm: Machine, statement: ast.Expr) -> None:
    if vm.frame.assumed and isinstance(call := statement.value, ast.Call) and isinstance(call.func, ast.Attribute):
        conditions.forget_contents(vm, call.func)
    if vm.frame.is_decorating:  # What it gives does not come from here.
        with vm.following_all(False):
            expressions.evaluate(vm, statement.value)
    elif type(statement.value) is not ast.Constant:
        expressions.evaluate(vm, statement.value)


def _assign(vm: Machine, statement: ast.Assign) -> None:
    values = expressions.evaluate(vm, statement.value)
    for target in statement.targets:
        if assumptions.objects.is_converted_in_place(target, statement.value, vm.frame):
            assign(vm, target, NONE)
        if vm.way and values == NONE and not vm.frame.is_in_a_loop:
            conditions.note_clearing(vm, target)
        assign(vm, target, values)


def _annotated(vm: Machine, statement: ast.AnnAssign) -> None:
    if statement.value:
        assign(vm, statement.target, expressions.evaluate(vm, statement.value))


def _augmented(vm: Machine, statement: ast.AugAssign) -> None:
    operand = expressions.evaluate(vm, statement.value)
    results = []
    for value in expressions.evaluate(vm, statement.target):
        if not isinstance(value, Instance):  # The result is no constant, as counters live in loops.
            results.append(operators.derived((value,), operand, is_plain=False))
        elif changed := operators.in_place(vm, statement.op, value, operand):
            results.append(changed)
        elif value.shape == "list" and isinstance(statement.op, ast.Add):
            containers.extend(vm, value, iteration.iterate(vm, operand))
            results.append((value,))
        elif value.shape == "dict" and isinstance(statement.op, ast.BitOr) and _FROZEN not in value.mro:
            containers.update(vm, value, containers.mapping_slots(vm, operand))
            results.append((value,))
        else:
            results.append(operators.binary(vm, statement.op, (value,), operand))
    tracking.note_change(vm, statement.target)
    assign(vm, statement.target, union(*results))


def _delete(vm: Machine, statement: ast.Delete) -> None:
    for target in statement.targets:
        assign(vm, target, None)


def _definition(vm: Machine, statement: FunctionNode | ast.ClassDef) -> None:
    if isinstance(statement, ast.ClassDef):
        with vm.following_all():
            values = functions.decorate(vm, statement, partial(classes.define, vm, statement))
    elif statement.decorator_list and vm.observer.should_decorate(statement):
        with vm.decorating():
            values = functions.decorate(vm, statement, partial(functions.define, vm, statement))
    else:
        function = functions.define(vm, statement)
        function.disguised = bool(statement.decorator_list)
        values = (function,)
    vm.frame.node = statement
    names.store(vm, mangle(statement.name, vm.frame.private) if vm.frame.is_class_body else statement.name, values)


def _import(vm: Machine, statement: ast.Import | ast.ImportFrom) -> None:
    frame = vm.frame
    for alias in statement.names:
        if isinstance(statement, ast.ImportFrom):
            name = alias.asname or alias.name
            imported = Import("." * statement.level + (statement.module or ""), alias.name, frame.source)
        else:
            name = alias.asname or alias.name.partition(".")[0]
            imported = Import(alias.name if alias.asname else name, "", frame.source)
        vm.observer.imported(Imported(imported.module if imported.member else alias.name, imported.member))
        if name != "*":
            names.store(vm, name, (imported,) if frame.scope is None else modules.resolve(vm, imported, False))


def _declare(vm: Machine, statement: ast.Global | ast.Nonlocal) -> None:
    if vm.frame.scope is not None:
        vm.frame.scope.declared.update(dict.fromkeys(statement.names, type(statement)))


def _return(vm: Machine, statement: ast.Return) -> None:
    vm.frame.returns.jump(expressions.evaluate(vm, statement.value) if statement.value else NONE)


def _assert(vm: Machine, statement: ast.Assert) -> None:
    test = spelling.plain_test(vm.frame.source, statement.test)
    if conditions.decide_and_pass(vm, test) is None:
        conditions.assume(vm, test, True)


def _match(vm: Machine, statement: ast.Match) -> None:
    arms = patterns.arms_of(vm, statement)
    with vm.in_doubt() if len(arms) > 1 else nullcontext():
        vm.branch(arms)


_EXECUTORS: dict[type, Callable[[Machine, Any], None]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Delete: _delete,
    ast.FunctionDef: _definition,
    trees.FunctionDef: _definition,
    ast.AsyncFunctionDef: _definition,
    ast.ClassDef: _definition,
    ast.Import: _import,
    ast.ImportFrom: _import,
    ast.Global: _declare,
    ast.Nonlocal: _declare,
    ast.Return: _return,
    ast.Assert: _assert,
    ast.Match: _match,
}
