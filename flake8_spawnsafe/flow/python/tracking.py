"""Giving the value of each expression its term, in a precise run."""

from __future__ import annotations

import ast
from collections.abc import Hashable

from ... import limits
from ...syntax import mangle
from .. import assumptions
from ..logic import terms
from ..logic.terms import ALWAYS, Term
from ..state.alternatives import present
from ..state.machine import Machine
from ..state.tracked import Tracked, condition_of
from ..state.values import (
    Class,
    Const,
    Function,
    Import,
    Instance,
    Module,
    Table,
    Unknown,
    Value,
    Values,
)
from . import operands


def track(vm: Machine, node: ast.expr, values: Values) -> Values:
    """The expression has just given the values. Those that the present path rules out are dropped."""
    if not vm.is_tracking:
        return tuple(values) if vm.frame.is_detour else values
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        _note_method_call(vm, node, node.func)
    if len(values) > 1 or type(values[0]) is Unknown:
        values = vm.knowledge.possible(_tracked(vm, node, values))
    vm.frame.evaluated[node] = values
    return values


def note_store(vm: Machine, target: ast.expr) -> None:
    """What was learnt about a part of an unknown object no longer holds, once the target has been assigned."""
    if not vm.is_tracking:
        return
    if isinstance(target, ast.Attribute) and Unknown in map(type, vm.frame.evaluated.get(target.value, ())):
        vm.knowledge.note_new_member(target.attr)
    elif isinstance(target, ast.Subscript):
        note_change(vm, target.value, target.slice)


def note_change(vm: Machine, container: ast.expr, key: ast.expr | None = None) -> None:
    """The same for its contents, and for the item under the key, which may be any unless that is a constant."""
    if vm.is_tracking and (term := operands.identity_of(vm, container)):
        vm.knowledge.note_new_contents(term)
        if (name := operands.constant_of(vm, key)) and isinstance(name.value, str):
            vm.knowledge.note_new_member(name.value)
        else:
            vm.knowledge.note_new_members(term)


def _note_method_call(vm: Machine, call: ast.Call, method: ast.Attribute) -> None:
    if method.attr in ("pop", "setdefault"):
        note_change(vm, method.value, next(iter(call.args), None))
    elif assumptions.objects.changes_in_place(call, vm.frame.node, vm.catalog):
        note_change(vm, method.value)
    elif not assumptions.branches.is_steady(method.attr) and (term := operands.identity_of(vm, method.value)):
        vm.knowledge.note_new_members(term)


def _tracked(vm: Machine, node: ast.expr, values: Values) -> Tracked:
    if held := _held(vm, node, values):
        term = getattr(values, "term", None) or held.term  # An imported name has that of what it stands for.
        return held if held is values else Tracked.of(values, term, held.conditions)
    built = operands.worked_out(vm, node, values)
    if by_key := _by_key(vm, node):
        values = Tracked.of(values, None, by_key)
    elif type(values) is not Tracked:
        values = Tracked.of(values, None)
    if built and built.size <= limits.TERM_SIZE:
        return Tracked.of(values, built, values.conditions)
    if values.term is None:
        _give_term(values, vm.knowledge.new_symbol())
    return values


def _give_term(values: Tracked, symbol: Term) -> None:
    values.term = symbol
    if values.conditions and any(type(value) is Const for value in values):
        terms.bind(symbol, terms.any_of(_if_it_is(values, value) for value in values))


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
            if held.term is None:
                _give_term(held, vm.knowledge.symbol_for(table, key))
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
    if isinstance(node, ast.Attribute):
        owner = _one_object(vm, node.value)
        return [(owner.attrs, mangle(node.attr, frame.private))] if owner else []
    container, key = _look_up(node) or (node, node)
    match _one_object(vm, container), operands.constant_of(vm, key):
        case Instance(shape="dict", items=Table() as table), Const(value):
            return [(table, value)]
    return []


def _one_object(vm: Machine, node: ast.expr) -> Instance | Module | Class | None:
    """What the expression has just given, unless that may be any of several objects."""
    match vm.frame.evaluated.get(node):
        case (Instance() as owner,) if vm.heap.stands_for_many(owner):
            return None
        case (Instance() | Module() | Class() as one,):
            return one
    return None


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
            term = operands.term_of(vm, key)
            return {
                value: terms.compared("in", term, terms.literal(frozenset(names)))
                for value, names in named.items()
                if isinstance(value, Class | Function | Instance)
            }
    return {}
