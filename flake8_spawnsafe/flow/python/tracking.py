"""Giving the value of each expression its term, in a precise run."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from itertools import chain

from ... import limits
from ...syntax import last_name, mangle
from .. import assumptions
from ..logic import terms
from ..logic.terms import ALWAYS, Term
from ..state.alternatives import constants, present
from ..state.machine import Machine
from ..state.tracked import Tracked, condition_of
from ..state.values import (
    ANYTHING,
    REST,
    Class,
    Const,
    Function,
    Import,
    Instance,
    Method,
    Module,
    Table,
    Unknown,
    Value,
    Values,
)
from . import conditions, enums, operators

_COMPARISONS: dict[type, tuple[str, bool, bool]] = {
    ast.Eq: ("==", False, False), ast.NotEq: ("==", False, True), ast.Is: ("==", False, False),
    ast.IsNot: ("==", False, True), ast.In: ("in", False, False), ast.NotIn: ("in", False, True),
    ast.Lt: ("<", False, False), ast.GtE: ("<", False, True), ast.Gt: ("<", True, False), ast.LtE: ("<", True, True),
}  # fmt: skip
"""Each as one of three, and whether its sides are then swapped and its outcome negated."""


def track(vm: Machine, node: ast.expr, values: Values) -> Values:
    """The expression has just given the values. Those that the present path rules out are dropped."""
    if not vm.is_tracking:
        return values
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        if assumptions.objects.changes_in_place(node, vm.frame.node, vm.catalog):
            note_change(vm, node.func.value)
    if len(values) > 1 or type(values[0]) is Unknown:
        values = vm.knowledge.possible(_tracked(vm, node, values))
    vm.frame.evaluated[node] = values
    return values


def note_change(vm: Machine, owner: ast.expr, attribute: str = "") -> None:
    """What was learnt about the object that `owner` has just given, or about its attribute, no longer holds."""
    if vm.is_tracking and (term := _identity(vm.frame.evaluated.get(owner, ()))):
        vm.knowledge.changes[(term, attribute) if attribute else term] += 1


def _tracked(vm: Machine, node: ast.expr, values: Values) -> Tracked:
    if held := _held(vm, node, values):
        term = _own_term(vm, held)
        return held if held is values else Tracked.of(values, term, held.conditions)
    built = _worked_out(vm, node, values)
    if by_key := _by_key(vm, node):
        values = Tracked.of(values, None, by_key)
    elif type(values) is not Tracked:
        values = Tracked.of(values, None)
    if built and built.size <= limits.TERM_SIZE:
        return Tracked.of(values, built, values.conditions)
    _own_term(vm, values)
    return values


def _own_term(vm: Machine, values: Tracked) -> Term:
    if values.term is None:
        values.term = terms.symbol(is_single=not vm.loops)
        if values.conditions and any(type(value) is Const for value in values):
            terms.bind(values.term, terms.any_of(_if_it_is(values, value) for value in values))
    return values.term


def _if_it_is(values: Tracked, value: Value) -> Term:
    assert values.term
    is_none = terms.compared("==", values.term, terms.literal(None))
    return terms.all_of((terms.negation(is_none) if type(value) is Instance else ALWAYS, condition_of(values, value)))


def _held(vm: Machine, node: ast.expr, values: Values) -> Tracked | None:
    """What is in the slot that the values were read from. It keeps its term there until it is assigned again."""
    for table, key in _slots_read(vm, node):
        if held := table.slots.get(key):
            if present(held) != values and not (len(held) == 1 and type(held[0]) is Import):
                return None
            if type(held) is not Tracked:
                held = table.slots[key] = Tracked.of(held, None)
            return held
    return None


def _slots_read(vm: Machine, node: ast.expr) -> list[tuple[Table, Hashable]]:
    frame = vm.frame
    if isinstance(node, ast.Name):
        scope, tables = frame.scope, []
        while scope is not None:
            tables.append(scope.table)
            scope = scope.parent
        return [(table, node.id) for table in (*tables, frame.module.attrs)]
    match _look_up(node), frame.evaluated.get(getattr(node, "value", node)):
        case _, (Instance() as owner,) if vm.heap.stands_for_many(owner):
            return []
        case _, (Instance() | Module() | Class() as owner,) if isinstance(node, ast.Attribute):
            return [(owner.attrs, mangle(node.attr, frame.private))]
        case (container, ast.Constant(key)), _:
            match frame.evaluated.get(container):
                case (Instance(shape="dict", items=Table() as table) as owner,) if not vm.heap.stands_for_many(owner):
                    return [(table, key)]
    return []


def _look_up(node: ast.expr) -> tuple[ast.expr, ast.expr] | None:
    """The container and the key, if it takes something out by a key and has no default."""
    match node:
        case (
            ast.Subscript(container, key)
            | ast.Call(ast.Attribute(container, "get"), [key], [])
            | ast.Call(ast.Name("getattr"), [container, key], [])
        ):
            return container, key
    return None


def _worked_out(vm: Machine, node: ast.expr, values: Values) -> Term | None:
    """From the terms of its parts. None if it has no other term than what it was given with."""
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            return terms.negation(term_of(vm, operand))
        case ast.BoolOp(operator, operands):
            is_and = isinstance(operator, ast.And)
            telling = [*(each for each in operands[:-1] if _truth(vm, each) is not is_and), operands[-1]]
            return Term("and" if is_and else "or", tuple(term_of(vm, each) for each in telling))
        case ast.Compare(left, [operator], [right]):
            name, is_swapped, is_negated = _COMPARISONS[type(operator)]
            first, second = (term_of(vm, side) for side in ((right, left) if is_swapped else (left, right)))
            comparison = terms.compared(name, first, second)
            return terms.negation(comparison) if is_negated else comparison
        case ast.Call(_, _, []) if not getattr(values, "term", None):
            return _of_call(vm, node)
        case ast.Attribute(owner, name) | ast.Subscript(owner, ast.Constant(name)) if type(values) is not Tracked:
            return _member(vm, owner, name)  # Otherwise a property has given it, or several owners.
    return None


def _truth(vm: Machine, node: ast.expr) -> bool | None:
    return operators.agreed(map(conditions.truth_of, vm.frame.evaluated.get(node, ANYTHING)))


def _of_call(vm: Machine, call: ast.Call) -> Term | None:
    callee, arguments = call.func, call.args
    if _is_tested(call, vm.frame.node) and assumptions.branches.is_a_predicate(call):
        asked = (_as_it_is(vm, vm.frame.evaluated.get(each, ())) for each in arguments)
        return terms.result(last_name(callee), *asked)
    functions = (value.function if type(value) is Method else value for value in vm.frame.evaluated.get(callee, ()))
    if any(isinstance(function, Function | Class) for function in functions):
        return None
    match callee, arguments:
        case ast.Name("bool"), [given]:
            return terms.negation(terms.negation(term_of(vm, given)))
        case (ast.Attribute(owner, "get"), [ast.Constant(name)]) | (ast.Name("getattr"), [owner, ast.Constant(name)]):
            return _member(vm, owner, name)
    if not assumptions.branches.is_steady(last_name(callee)):
        return None
    operands = [callee.value, *arguments] if isinstance(callee, ast.Attribute) else arguments
    return terms.result(last_name(callee), *(term_of(vm, each) for each in operands))


def _is_tested(call: ast.Call, statement: ast.AST) -> bool:
    choice = statement.value if isinstance(statement, ast.Assign) else statement
    return isinstance(choice, ast.If | ast.IfExp) and call in ast.walk(choice.test)


def _member(vm: Machine, owner: ast.expr, name: Hashable) -> Term | None:
    owners = vm.frame.evaluated.get(owner, ())
    if not (term := _identity(owners)) or any(type(v) is Instance and vm.heap.stands_for_many(v) for v in owners):
        return None
    return terms.member(term, (name, vm.knowledge.changes[term], vm.knowledge.changes[term, name]))


def _identity(values: Values) -> Term | None:
    if len(values) == 1 and type(values[0]) is not Unknown:
        return terms.member(ALWAYS, values[0])
    return values.term if type(values) is Tracked else None


def term_of(vm: Machine, node: ast.expr) -> Term:
    """The value that a part of the expression has just given, as it is now."""
    values = vm.frame.evaluated.get(node, ())
    match values:
        case (Const(value),):
            return terms.literal(value)
        case (Class() | Function() as value,):
            return terms.literal(value)
        case (Instance() as value,) if enums.is_plain_member(value):
            return terms.literal(value)
        case (Instance(shape="tuple" | "list" | "set", items=Table() as table) as display,):
            known = constants(tuple(chain(*table.slots.values())))
            is_exact = known is not None and len(known) == len(table.slots) and REST not in table.slots
            if known and is_exact and (display.is_complete or not isinstance(node, ast.Name | ast.Attribute)):
                return terms.literal(frozenset(known))
    is_an_object = len(values) == 1 and type(values[0]) is Instance  # Code that is followed changes it without a note.
    return _as_it_is(vm, () if is_an_object else values)


def _as_it_is(vm: Machine, values: Values) -> Term:
    """Each change in place makes it another value."""
    term = _identity(values) or terms.symbol(is_single=not vm.loops)
    changes = vm.knowledge.changes[term]
    return terms.member(term, changes) if changes else term


def _by_key(vm: Machine, node: ast.expr) -> dict[Value, Term]:
    """An item that an unknown key has picked is the one only if the key is among those under which it stands."""
    container, key = _look_up(node) or (node, node)
    if type(vm.frame.evaluated.get(key)) is not Tracked or key is node:
        return {}
    match vm.frame.evaluated.get(container):
        case (Module(attrs=table),) | (Instance(shape="dict", items=Table() as table, module=None),):
            keys: dict[Value, set[Hashable]] = {}
            for name, values in table.slots.items():
                for value in values:
                    keys.setdefault(value, set()).add(name)
            named = {value: names for value, names in keys.items() if all(isinstance(name, str) for name in names)}
            term = term_of(vm, key)
            return {
                value: terms.compared("in", term, terms.literal(frozenset(names)))
                for value, names in named.items()
                if isinstance(value, Class | Function | Instance)
            }
    return {}
