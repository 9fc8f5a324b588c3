"""Tests: deciding them where the values are known, and learning from them where both ways are taken."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable
from functools import partial

from ...index.questions import stored_keys
from ...index.spelling import opposite
from ...syntax import dotted, mangle
from .. import assumptions
from ..logic import terms
from ..state.alternatives import constant, is_module, present, skips_in, union, varies_by_platform
from ..state.arguments import Arguments
from ..state.frames import DeadEnd
from ..state.machine import Machine, Phase
from ..state.places import KEYS
from ..state.tracked import condition_of, narrowed
from ..state.values import (
    MISSING,
    REST,
    UNKNOWN,
    Class,
    Const,
    Function,
    Instance,
    Library,
    Table,
    Unknown,
    Value,
    Values,
    Varies,
)
from . import calls, expressions, names, operators
from .repeated_tests import is_about, question_of, subject_of

Arm = Callable[[], Values | None]


def choose(vm: Machine, test: ast.expr, if_true: Arm, if_false: Arm) -> Values:
    outcome = decide(vm, test)
    if outcome is None:
        return take_both(vm, test, if_true, if_false)
    return (if_true if outcome else if_false)() or ()


def take_both(vm: Machine, test: ast.expr, if_true: Arm, if_false: Arm) -> Values:
    frame = vm.frame
    was_platform_tested, tested = frame.was_platform_tested, frame.last_test
    ends: list[ast.expr] = []
    """What is true in each arm that comes to its end."""
    question, positive = ("", True) if frame.is_catalogue else question_of(frame.source, test)
    claims = {way: vm.knowledge.claim_of(tested, way) if vm.is_tracking else terms.ALWAYS for way in (True, False)}
    outcomes = [outcome for outcome in claims if not vm.knowledge.rules_out(claims[outcome])] or list(claims)
    if is_forced := vm.forced.get(test) in outcomes and not frame.is_recursive:
        outcomes = [vm.forced[test]]
        vm.knowledge.excluded.append(terms.ALWAYS)

    def take(outcome: bool, arm: Arm) -> Values | None:
        if outcome not in outcomes or not assume(vm, test, outcome):
            raise DeadEnd
        if claims[outcome].is_single or not is_forced:  # Another round of the loop may go the other way.
            vm.knowledge.learn(claims[outcome])
        assumed, outer = frame.assumed, (frame.passed_test, frame.open_tests, vm.way)
        frame.assumed = {**assumed, question: outcome == positive} if question else assumed
        vm.way += () if frame.is_catalogue else ((test, outcome),)
        passed = frame.passed_test = test if outcome else opposite(frame.source, test)
        frame.open_tests += tested + _skipped_behind(tested) if vm.is_precise else tested
        vm.undecided += 1
        try:
            result = arm()
            ends.append(passed)
            return result
        finally:
            vm.undecided -= 1
            frame.passed_test, frame.open_tests, vm.way = outer
            if not is_forced:
                frame.assumed = {asked: way for asked, way in assumed.items() if frame.assumed.get(asked) == way}

    results = vm.branch((partial(take, True, if_true), partial(take, False, if_false)))
    if len(ends) == 2:  # Otherwise the rest of the frame is an arm too.
        frame.platform_tested = was_platform_tested
    elif frame.has_returned_early and len(outcomes) == 2:
        frame.passed_test = frame.passed_test or ends[0]
    return results


def _skipped_behind(tested: Values) -> Values:
    """A flag may have been set under another test, which a skipped call would have decided."""
    behind = (condition_of(tested, value).skipped for value in tested if len(tested) > 1)
    return tuple(Unknown(skipped=skipped) for skipped in behind if skipped)


def decide(vm: Machine, test: ast.expr) -> bool | None:
    """None if the test may go either way."""
    vm.frame.was_platform_tested = vm.frame.platform_tested
    values = expressions.evaluate(vm, test)
    outcome = truth(vm, values)
    if outcome is None and vm.phase is Phase.WORKER and vm.is_precise and varies_by_platform(values):
        outcome = _where_it_was_started(vm, test)
    vm.frame.last_test = values
    if outcome is None and vm.importing:
        vm.frame.earlier_tests += values
    if outcome is None and not vm.frame.is_catalogue:
        question, positive = question_of(vm.frame.source, test)
        answer = vm.frame.assumed.get(question, assumptions.workers.has_workers(question))
        if answer is not None and skips_in(values):
            vm.frame.earlier_tests += values
        return None if answer is None else answer == positive
    return outcome


def _where_it_was_started(vm: Machine, test: ast.expr) -> bool | None:
    """A worker's tests are not tracked, but it runs on a platform on which the parent has spawned it."""
    with vm.tracking_anyway(), vm.knowledge.aside(vm.way_to_worker):
        values = expressions.evaluate(vm, test)
        return operators.agreed(way for way in (True, False) if vm.heap.path.allows(vm.knowledge.claim_of(values, way)))


def decide_and_pass(vm: Machine, test: ast.expr) -> bool | None:
    """As `decide`, for a test that only its passing leads on from."""
    outcome = decide(vm, test)
    if outcome is None:
        vm.knowledge.learn(vm.knowledge.claim_of(vm.frame.last_test, True))
    return outcome


def learn_truth(vm: Machine, values: Values) -> None:
    """The present path goes on only where the values are true."""
    vm.knowledge.learn(vm.knowledge.claim_of(values, True))
    vm.knowledge.learn(terms.any_of(condition_of(values, value) for value in values if truth_of(value) is not False))


def open_part(vm: Machine, test: ast.expr) -> ast.expr:
    """Of an undecided `a and b` whose variable `a` is true, only `b` is in question."""
    if not isinstance(test, ast.BoolOp):
        return test
    neutral = isinstance(test.op, ast.And)
    variables = (operand for operand in test.values if isinstance(operand, ast.Name))
    settled = [name for name in variables if truth(vm, expressions.evaluate(vm, name)) is neutral]
    others = [operand for operand in test.values if operand not in settled]
    return others[0] if len(others) == 1 else test


def forget_assumptions(vm: Machine, target: ast.expr) -> None:
    changed = subject_of(target) or (dotted(target.value) if isinstance(target, ast.Subscript) else "")
    if changed:
        assumed = vm.frame.assumed.items()
        vm.frame.assumed = {question: way for question, way in assumed if not is_about(question, changed)}


def forget_contents(vm: Machine, method: ast.Attribute) -> None:
    """A method that is called for no result may fill or empty its object, and one such as `update` may set any part."""
    if method.attr in vm.catalog.listed("mutators"):
        forget_assumptions(vm, method.value)
    vm.frame.assumed = {question: way for question, way in vm.frame.assumed.items() if question != dotted(method.value)}


def note_clearing(vm: Machine, target: ast.expr) -> None:
    """The target is about to be cleared under undecided tests. What it holds is sent only on the other ways."""
    for table, key in _slots(vm, target):
        for value in table.slots.get(key, ()):
            if isinstance(value, Instance | Function):
                vm.facts.ways.setdefault(value.site, vm.way)


def truth(vm: Machine, values: Values) -> bool | None:
    for value in values:
        if isinstance(value, Unknown) and value.varies is Varies.PLATFORM:
            vm.frame.platform_tested = True
        elif isinstance(value, Instance) and value.items and value.items.place:
            vm.observer.read_global(value.items.place, KEYS)
        elif isinstance(value, Instance) and value.entry and "__bool__" in value.entry.methods:
            calls.call_special(vm, value, "__bool__", Arguments([]))
    return truth_of(values[0]) if len(values) == 1 else operators.agreed(map(truth_of, values))


def truth_of(value: Value) -> bool | None:
    if isinstance(value, Const):
        return bool(value.value)
    if isinstance(value, Unknown):
        return value.truth
    if isinstance(value, Library):
        return None if assumptions.branches.is_library_flag(value.name) else True
    if not isinstance(value, Instance):
        return True
    if value.items is not None:
        slots = value.items.slots
        if any(key is not REST and MISSING not in values for key, values in slots.items()):
            return True
        return False if not slots and value.is_complete else None
    classes = (base for base in value.mro if isinstance(base, Class))
    if any("__len__" in cls.attrs.slots or "__bool__" in cls.attrs.slots for cls in classes):
        return True if value.role == "dataset" else None
    return True if value.entry or isinstance(value.cls, Class) else None


def only(values: Values, outcome: bool) -> Values:
    """The alternatives that can be true, or false."""
    possible = (value for value in values if truth_of(value) in (outcome, None))
    return tuple(value._replace(truth=outcome) if isinstance(value, Unknown) else value for value in possible)


def assume(vm: Machine, test: ast.expr, outcome: bool) -> bool:
    """Drop the alternatives that would have sent the test the other way. False if none is left."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return assume(vm, test.operand, not outcome)
    if isinstance(test, ast.BoolOp):
        all_hold = isinstance(test.op, ast.And) == outcome
        return not all_hold or all(assume(vm, operand, outcome) for operand in test.values)
    possible = True
    for table, key in _subjects(vm, test):
        held = values = table.slots.get(key, ())
        if any(map(_is_refused, values)) and _asks_for_a_type(test):
            # The test may be the very one that keeps such a value from going on, and its type is not known.
            undecided = [v for v in values if _is_refused(v) and _outcome_with(vm, test, table, key, v) is None]
            values = tuple(UNKNOWN if value in undecided else value for value in values)
            vm.heap.write(table, key, values)
        if any(type(value) is Unknown for value in values) and (text := _key_shown_by(vm, test, outcome)):
            values = union(*(text if isinstance(value, Unknown) else (value,) for value in values))
            vm.heap.write(table, key, values)
        is_count = isinstance(key, str) and assumptions.workers.counts_workers(key)
        if len(values) > 1 or (values and is_count):
            fitting = [value for value in values if _outcome_with(vm, test, table, key, value) in (outcome, None)]
            if is_count and _means_zero(vm, test, table, key, outcome):
                fitting = [constant(0)[0] if isinstance(value, Unknown) else value for value in fitting]
            possible = possible and bool(fitting)
            if fitting and tuple(fitting) != values:
                kept = narrowed(held, tuple(dict.fromkeys(fitting)))
                vm.heap.write(table, key, None if fitting == [MISSING] else kept)
                if vm.is_tracking and set(kept) <= set(held):
                    vm.knowledge.learn(terms.any_of(condition_of(held, value) for value in kept))
    return possible


def _key_shown_by(vm: Machine, test: ast.expr, outcome: bool) -> Values:
    """The string that a variable is found equal to. Only a key is worth the further alternative that this leaves."""
    match test:
        case ast.Compare(ast.Name(name), [ast.Eq() | ast.NotEq() as operator], [ast.Constant(str(text))]):
            function = vm.frame.function
            if isinstance(operator, ast.Eq) == outcome and function and name in stored_keys(*function.site):
                return constant(text)
    return ()


def _asks_for_a_type(test: ast.expr) -> bool:
    """Of the tests that `_subjects` knows, whether it is one such as `isinstance(x, T)` or `type(x) is T`."""
    return isinstance(test.left if isinstance(test, ast.Compare) else test, ast.Call)


def _is_refused(value: Value) -> bool:
    return value.hazard is not None if isinstance(value, Instance) else is_module(value)


def _means_zero(vm: Machine, test: ast.expr, table: Table, key: Hashable, outcome: bool) -> bool:
    samples = (_outcome_with(vm, test, table, key, constant(count)[0]) for count in (0, 1, 1000))
    return list(samples) == [outcome, not outcome, not outcome]


def _outcome_with(vm: Machine, test: ast.expr, table: Table, key: Hashable, value: Value) -> bool | None:
    if value is MISSING:
        asks_for_presence = isinstance(test, ast.Call) and dotted(test.func) == "hasattr"
        return False if asks_for_presence else None
    before, table.slots[key] = table.slots[key], (value,)
    try:
        return truth(vm, expressions.evaluate(vm, test))
    finally:
        table.slots[key] = before


def _subjects(vm: Machine, test: ast.expr) -> list[tuple[Table, Hashable]]:
    """The slots that a test without side effects is about."""
    if isinstance(test, ast.Compare) and len(test.ops) == 1 and _is_plain(test.comparators[0]):
        test = test.left
    elif (
        isinstance(test, ast.Call)
        and dotted(test.func) in assumptions.branches.TYPE_TESTS
        and test.args
        and _is_plain(test.args[-1])
    ):
        if dotted(test.func) == "hasattr" and isinstance(name := test.args[-1], ast.Constant):
            return [*_slots(vm, test.args[0]), *_slots(vm, ast.Attribute(test.args[0], str(name.value)))]
        test = test.args[0]
    match test:
        case (
            ast.Call(ast.Name("type"), [subject])
            | ast.Attribute(ast.Call(ast.Name("type"), [subject]))
            | ast.Call(ast.Name("getattr"), [subject, ast.Constant(), ast.Constant()])
        ):
            test = subject
    return _slots(vm, test)


def _slots(vm: Machine, node: ast.expr) -> list[tuple[Table, Hashable]]:
    if isinstance(node, ast.Name):
        return [(names.table_of(vm, node.id), node.id)]
    if isinstance(node, ast.Attribute):
        for table, key in _slots(vm, node.value):
            owners = present(table.slots.get(key))
            if len(owners) == 1 and isinstance(owners[0], Instance):
                return [(owners[0].attrs, mangle(node.attr, vm.frame.private))]
            if sum(isinstance(owner, Instance) for owner in owners) > 1 and vm.is_precise:
                return [(table, key)]  # The test tells the owners apart.
    return []


def _is_plain(node: ast.expr) -> bool:
    if isinstance(node, ast.Constant) or dotted(node) or (isinstance(node, ast.Call) and dotted(node.func) == "type"):
        return True
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return _is_plain(node.left) and _is_plain(node.right)
    return isinstance(node, ast.Tuple | ast.List | ast.Set) and all(map(_is_plain, node.elts))
