"""Evaluating expressions."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from ...index.spelling import plain_test
from ...syntax import dotted, last_name, mangle
from .. import assumptions
from ..facts import Site
from ..state.alternatives import boolean, constant, present, union
from ..state.arguments import Arguments
from ..state.machine import Machine, Phase
from ..state.values import (
    ABSENT,
    ANYTHING,
    NONE,
    SOME_RESULT,
    Const,
    Instance,
    Library,
    Method,
    PlatformChoice,
    Scope,
    Unknown,
    Value,
    Values,
)
from . import attributes, calls, conditions, containers, functions, iteration, names, operators, statements, tracking
from .repeated_tests import question_of

_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
_LOOK_UPS = {"get": 2, "pop": 2, "getenv": 2, "getattr": 3}
"""With the number of arguments at which the last is a default."""
_DEFAULT = Library("spawnsafe.default")


def evaluate(vm: Machine, node: ast.expr) -> Values:
    values = names.load(vm, node.id) if type(node) is ast.Name else _EVALUATORS.get(type(node), _unknown)(vm, node)
    return tracking.track(vm, node, values) if vm.is_precise and values else values


def evaluate_object(vm: Machine, node: ast.expr, attribute: str = "") -> Values:
    """What is about to be asked for the attribute or, without one, is called, indexed, iterated or entered."""
    values = evaluate(vm, node)
    if vm.phase is Phase.WORKER and not vm.frame.is_catalogue:
        vm.observer.relied_on(values, attribute)
    return values


def _unknown(_vm: Machine, _node: Any) -> Values:
    return ANYTHING


def _constant(vm: Machine, node: ast.Constant) -> Values:
    if node.value is ...:
        return ANYTHING
    if assumptions.forking.is_chosen_by_platform(node.value, vm.frame):
        return (Const(node.value, PlatformChoice),)
    return constant(node.value)


def _attribute(vm: Machine, node: ast.Attribute) -> Values:
    name = mangle(node.attr, vm.frame.private)
    return attributes.get(vm, evaluate_object(vm, node.value, name), name)


def _subscript(vm: Machine, node: ast.Subscript) -> Values:
    owners = evaluate_object(vm, node.value)
    if vm.frame.is_catalogue and getattr(node.slice, "value", None) is ...:
        return iteration.iterate(vm, owners).any or ANYTHING
    if isinstance(node.slice, ast.Slice):
        parts = (node.slice.lower, node.slice.upper, node.slice.step)
        return containers.get_slice(vm, owners, [evaluate(vm, part) if part else NONE for part in parts])
    return containers.get_item(vm, owners, evaluate(vm, node.slice))


def _call(vm: Machine, node: ast.Call) -> Values:
    callees = evaluate_object(vm, node.func)
    if vm.phase is Phase.WORKER and _is_a_look_up_with_a_default(vm, node, callees):
        return _look_up(vm, node, callees)
    if len(callees) > 1 and (arms := _for_each_owner(vm, node)):
        return vm.branch(arms)
    arguments = Arguments(*_unpack(vm, node.args))
    for keyword in node.keywords:
        if keyword.arg:
            arguments.keywords[keyword.arg] = evaluate(vm, keyword.value)
        else:
            arguments.add_keywords(containers.mapping_slots(vm, evaluate(vm, keyword.value)))
    frame = vm.frame
    if frame.is_catalogue:
        return calls.call(vm, callees, arguments)
    outer, frame.node = frame.node, node
    try:
        return calls.call(vm, callees, arguments)
    finally:
        frame.node = outer


def _for_each_owner(vm: Machine, node: ast.Call) -> list[Callable[[], Values]]:
    """In `args.func(args)`, each function is given only the object that holds it."""
    name = dotted(node.func.value) if isinstance(node.func, ast.Attribute) else ""
    if not (name.isidentifier() and name in map(dotted, node.args)):
        return []
    table = names.table_of(vm, name)

    def call_with(owner: Value) -> Values:
        vm.heap.write(table, name, (owner,))
        return _call(vm, node)

    owners = present(table.slots.get(name))
    return [partial(call_with, owner) for owner in owners] if len(owners) > 1 and vm.is_precise else []


def _is_a_look_up_with_a_default(vm: Machine, node: ast.Call, callees: Values) -> bool:
    """One that is a global which the worker has, or a part of one."""
    if len(node.args) != _LOOK_UPS.get(last_name(node.func)) or node.keywords:
        return False
    module, default = vm.frame.module, node.args[-1]
    if isinstance(default, ast.Subscript) and isinstance(default.slice, ast.Constant):
        default = default.value
    name = dotted(default).partition(".")[0]
    if not name or (module.is_main and name not in module.attrs.slots):
        return False
    return all(isinstance(callee.function if isinstance(callee, Method) else callee, Library) for callee in callees)


def _look_up(vm: Machine, node: ast.Call, callees: Values) -> Values:
    """The default counts as read only if it is seen to be a possible result."""
    given, _ = _unpack(vm, node.args[:-1])
    found = calls.call(vm, callees, Arguments([*given, (_DEFAULT,)]))
    return union(*(evaluate(vm, node.args[-1]) if value == _DEFAULT else (value,) for value in found))


def _unpack(vm: Machine, nodes: list[ast.expr]) -> tuple[list[Values], Values]:
    """The values of a display or an argument list: those whose position is known, and the rest."""
    known: list[Values] = []
    rest: Values = ()
    for node in nodes:
        if isinstance(node, ast.Starred):
            known, rest = iteration.Items(known, rest).followed_by(iteration.iterate(vm, evaluate(vm, node.value)))
        elif rest:
            rest = union(rest, evaluate(vm, node))
        else:
            known.append(evaluate(vm, node))
    return known, rest


def _sequence(vm: Machine, node: ast.List | ast.Tuple | ast.Set) -> Values:
    return containers.new_sequence(vm, type(node).__name__.lower(), iteration.Items(*_unpack(vm, node.elts)))


def _dict(vm: Machine, node: ast.Dict) -> Values:
    result = containers.new(vm, "dict")
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            containers.update(vm, result, containers.mapping_slots(vm, evaluate(vm, value)))
        else:
            containers.put(vm, result, evaluate(vm, key), evaluate(vm, value))
    return (result,)


def _comprehension(vm: Machine, node: _Comprehension) -> Values:
    frame = vm.frame
    is_dict = isinstance(node, ast.DictComp)
    shape = {ast.DictComp: "dict", ast.SetComp: "set"}.get(type(node), "list")
    result = containers.new(vm, shape, "builtins.generator" if isinstance(node, ast.GeneratorExp) else "")
    if not frame.is_catalogue:
        result.site = Site(frame.source, node)

    def add(certain: bool) -> None:
        if not isinstance(node, ast.DictComp):
            known, rest = _unpack(vm, [node.elt])
            for item in iteration.Items(known, rest).each:
                containers.append(vm, result, item, certain and not rest)
        elif node.value is None:  # As in `{**each for each in ...}`.
            slots = containers.mapping_slots(vm, evaluate(vm, node.key))
            containers.update(vm, result, slots if certain else {key: union(slots[key], ABSENT) for key in slots})
        else:
            keys, values = evaluate(vm, node.key), evaluate(vm, node.value)
            containers.put(vm, result, keys, values, certain)

    def add_unknown() -> None:
        """In a pickling hook, an item that may be filtered out is neither sent nor dropped for certain."""
        if isinstance(node, ast.DictComp):
            containers.put(vm, result, evaluate(vm, node.key), ANYTHING)
        else:
            containers.append(vm, result, ANYTHING, certain=False)

    def loop(clauses: list[ast.comprehension], certain: bool) -> None:
        if not clauses:
            return add(certain)
        items = iteration.iterate(vm, evaluate(vm, clauses[0].iter))
        tests = [plain_test(frame.source, test) for test in clauses[0].ifs]
        each_key_counts = is_dict and bool(tests or (items.known and vm.is_precise))
        for item, is_one in iteration.rounds(vm, items, each_key_counts):
            vm.step()
            mark = vm.heap.mark()
            statements.assign(vm, clauses[0].target, item)
            outcomes = [conditions.decide_and_pass(vm, test) for test in tests]
            if False not in outcomes and None in outcomes and vm.heap.cautious:
                add_unknown()
            elif False not in outcomes and all(conditions.assume(vm, test, True) for test in tests):
                loop(clauses[1:], certain and is_one and None not in outcomes)
            vm.heap.path = mark.path
            if not is_one:
                vm.heap.summarise(mark)
        return None

    outer, frame.scope = frame.scope, Scope(vm.heap.table({}), frame.scope, is_comprehension=True)
    outermost = vm.knowledge.begin_loop()
    try:
        loop(node.generators, True)
    finally:
        vm.knowledge.loop = outermost
        frame.scope = outer
    if result.items and not is_dict:
        result.items.stored_at.clear()  # As with a display, nothing has been added since it was made.
    return (result,)


def _lambda(vm: Machine, node: ast.Lambda) -> Values:
    return (functions.define(vm, node),)


def _conditional(vm: Machine, node: ast.IfExp) -> Values:
    test = plain_test(vm.frame.source, node.test)
    return conditions.choose(vm, test, lambda: evaluate(vm, node.body), lambda: evaluate(vm, node.orelse))


def _boolean(vm: Machine, node: ast.BoolOp) -> Values:
    stops_on = isinstance(node.op, ast.Or)
    results, path = [], vm.heap.path
    for operand in node.values[:-1]:
        values = evaluate(vm, operand)
        vm.heap.path = path  # What an operand learns is forgotten, as not all of them may be evaluated.
        results.append(conditions.only(values, stops_on))
        if conditions.truth(vm, values) is stops_on:
            return union(*results)
    falls_back = stops_on and vm.phase is Phase.WORKER and dotted(node.values[-1])
    if falls_back and all(assumptions.branches.is_given(value, vm.frame.node) for value in values):
        return union(*results)
    frame, outer = vm.frame, vm.frame.open_tests
    frame.open_tests += values
    try:
        may_exit = any(results) and isinstance(node.values[-1], ast.Call)  # As in `is_ready or sys.exit()`.
        last = vm.outlast(partial(evaluate, vm, node.values[-1])) if may_exit else evaluate(vm, node.values[-1])
    finally:
        frame.open_tests, vm.heap.path = outer, path
    if stops_on and values == SOME_RESULT and not any(isinstance(value, Const | Unknown) for value in last):
        return values  # `given or default`
    return union(*results, last)


def _compare(vm: Machine, node: ast.Compare) -> Values:
    operands = [evaluate(vm, operand) for operand in (node.left, *node.comparators)]
    result = operators.compare(vm, node.ops[0], *operands) if len(node.ops) == 1 else ANYTHING
    if isinstance(result[0], Unknown) and not vm.frame.is_catalogue:
        question, positive = question_of(vm.frame.source, node)
        if (answer := assumptions.workers.has_workers(question)) is not None:
            return boolean(answer == positive)
    return result


def _binary(vm: Machine, node: ast.BinOp) -> Values:
    # A long sum leans left; a loop keeps it off the stack.
    spine = [node]
    while isinstance(spine[-1].left, ast.BinOp):
        spine.append(spine[-1].left)
    values = evaluate(vm, spine[-1].left)
    for link in reversed(spine):
        values = operators.binary(vm, link.op, values, evaluate(vm, link.right))
    return values


def _unary(vm: Machine, node: ast.UnaryOp) -> Values:
    return operators.unary(vm, node.op, evaluate(vm, node.operand))


def _formatted(vm: Machine, node: ast.JoinedStr) -> Values:
    parts = [evaluate(vm, part) for part in node.values]
    return operators.concatenate(parts)


def _formatted_value(vm: Machine, node: ast.FormattedValue) -> Values:
    values = evaluate(vm, node.value)
    vm.read_whole(values[0])
    if node.format_spec and assumptions.reruns.formats_coarsely(evaluate(vm, node.format_spec)):
        return ANYTHING
    return values if node.conversion == -1 and not node.format_spec else operators.derived(values)


def _named(vm: Machine, node: ast.NamedExpr) -> Values:
    values = evaluate(vm, node.value)
    inner, vm.frame.scope = vm.frame.scope, vm.frame.function_scope
    statements.assign(vm, node.target, values)
    vm.frame.scope = inner
    return values


def _await(vm: Machine, node: ast.Await) -> Values:
    values = evaluate(vm, node.value)  # A coroutine is taken to run when it is called.
    is_a_task = any(isinstance(v, Instance) and v.entry and "__await__" in v.entry.methods for v in values)
    return ANYTHING if is_a_task else values


def _yield(vm: Machine, node: ast.Yield | ast.YieldFrom) -> Values:
    values = evaluate(vm, node.value) if node.value else NONE
    frame = vm.frame
    frame.yielded.append(iteration.iterate(vm, values).any if isinstance(node, ast.YieldFrom) else values)
    if frame.stops_at_yield:
        frame.returns.abandon()
    return ANYTHING


_EVALUATORS: dict[type, Callable[[Machine, Any], Values]] = {
    ast.Constant: _constant,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Call: _call,
    ast.List: _sequence,
    ast.Tuple: _sequence,
    ast.Set: _sequence,
    ast.Dict: _dict,
    ast.ListComp: _comprehension,
    ast.SetComp: _comprehension,
    ast.DictComp: _comprehension,
    ast.GeneratorExp: _comprehension,
    ast.Lambda: _lambda,
    ast.IfExp: _conditional,
    ast.BoolOp: _boolean,
    ast.Compare: _compare,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.JoinedStr: _formatted,
    ast.FormattedValue: _formatted_value,
    ast.NamedExpr: _named,
    ast.Await: _await,
    ast.Yield: _yield,
    ast.YieldFrom: _yield,
}
