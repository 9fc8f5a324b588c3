"""What a call has left on the heap, copied so that another call can leave the same without being run."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from copy import copy

from ..state.alternatives import union
from ..state.heap import Heap, Mark
from ..state.values import ANYTHING, Class, Descriptor, Function, Instance, Method, Scope, Super, Table, Value, Values
from .sketches import Counterparts

_Definition = Function | Class
_Written = dict[Hashable, Values | None]
_WITH_PARTS = frozenset({Instance, Function, Class, Method, Super, Descriptor})


class Unrepeatable(Exception):
    """The call has left something that a copy could not stand for."""


class Outcome:
    def __init__(
        self, heap: Heap, start: Mark, variables: Table, given: list[Value], result: Values, most: int
    ) -> None:
        """Of a call that has just ended, and has made at `most` so many tables that outlive it. Raises Unrepeatable."""
        self._heap = heap
        self._given = given
        themselves: Counterparts = {each: (each,) for each in given}
        copier = _Copier(heap, lambda table: table is variables or heap.is_newer(table, start), themselves, most)
        self._result = copier.values(result)
        self._changes: list[tuple[Instance | None, Table, _Written]] = []
        """Each with the argument whose table it is, unless that is global."""
        instances = (value for value in given if isinstance(value, Instance))
        owners = {table: each for each in instances for table in (each.notes, each.items, each.attrs)}
        for table, keys in heap.before(start).items():
            if table in owners or table.place or heap.is_permanent(table):
                # In the table's order, which is a dictionary's.
                written: _Written = {key: copier.values(values) for key, values in table.slots.items() if key in keys}
                self._changes.append((owners.get(table), table, written | dict.fromkeys(keys.keys() - written)))
            elif table is not variables:
                raise Unrepeatable
        self._made = set(copier.tables.values())
        self.uses_own_globals = copier.uses_own_globals

    def repeat(self, counterparts: Counterparts) -> tuple[Values, list[Instance]]:
        """Gives the result, and the objects that were made or changed."""
        counterparts = dict.fromkeys(self._given, ()) | counterparts
        copier = _Copier(self._heap, self._made.__contains__, counterparts, len(self._made))
        changed: list[Instance] = []
        for owner, table, written in self._changes:
            copied = {key: values and copier.values(values) for key, values in written.items()}
            owners = [new for new in counterparts[owner] if isinstance(new, Instance)] if owner else []
            changed += owners
            for target in [self._same_table(table, owner, new) for new in owners] if owner else [table]:
                target.stored_at.update({key: table.stored_at[key] for key in copied if key in table.stored_at})
                for key, values in copied.items():
                    self._heap.write(target, key, values)
        return copier.values(self._result), [*copier.instances, *changed]

    def _same_table(self, table: Table, old: Instance, new: Instance) -> Table:
        if table is old.notes:
            return self._heap.notes_of(new)
        return new.items if new.items and table is not old.attrs else new.attrs


class _Copier:
    """Copies what a call has made, and puts its counterparts in the place of what it was given."""

    def __init__(self, heap: Heap, is_new: Callable[[Table], bool], counterparts: Counterparts, most: int) -> None:
        self._heap = heap
        self._is_new = is_new
        self._copies = dict(counterparts)
        self._scopes: dict[Scope, Scope] = {}
        self._most = most
        self.tables: dict[Table, Table] = {}
        self.instances: list[Instance] = []
        """The copies, each after those that it holds."""
        self.uses_own_globals = False
        """It has met something that the checked file makes anew each time that it is run."""

    def values(self, values: Values) -> Values:
        """Raises Unrepeatable."""
        if _WITH_PARTS.isdisjoint(map(type, values)):
            return tuple(values)  # Without their term, since the other call is given other values.
        return union(*[self._value(v) if type(v) in _WITH_PARTS else (v,) for v in values]) or ANYTHING

    def _value(self, value: Value) -> Values:
        if value in self._copies:
            return self._copies[value]
        if isinstance(value, Method):
            pairs = ((f, r) for f in self._value(value.function) for r in self._value(value.receiver))
            return tuple(Method(function, receiver, value.attribute) for function, receiver in pairs)
        if isinstance(value, Descriptor):
            return (Descriptor(value.kind, self.values(value.getter), self.values(value.setter)),)
        if isinstance(value, Super):
            raise Unrepeatable
        if not isinstance(value, Instance | _Definition) or self._heap.is_permanent(value.attrs):
            return (value,)
        if not self._is_new(value.attrs):
            if not value.attrs.place:
                raise Unrepeatable  # Another call would find another in its place.
            self.uses_own_globals = True
            return (value,)
        twin = value.twin() if isinstance(value, Instance) else copy(value)
        self._copies[value] = (twin,)
        twin.attrs = self._table(value.attrs)
        if isinstance(twin, Instance):
            self._fill_instance(twin)
        else:
            self._fill_definition(twin)
        return (twin,)

    def _fill_instance(self, twin: Instance) -> None:
        if twin.built:
            raise Unrepeatable  # Its workers are known by the calls that led to it.
        if isinstance(twin.cls, Class):
            twin.cls = self._class(twin.cls)
        twin.items, twin.notes = twin.items and self._table(twin.items), twin.notes and self._table(twin.notes)
        twin.arguments = {name: self.values(values) for name, values in twin.arguments.items()}
        if twin.paused and twin.paused.scope:
            scope, twin.paused = twin.paused.scope, copy(twin.paused)
            twin.paused.scope = self._scope(scope)
        self.instances.append(twin)

    def _fill_definition(self, twin: _Definition) -> None:
        twin.closure = twin.closure and self._scope(twin.closure)
        if isinstance(twin, Class):
            twin.mro = [self._class(base) if isinstance(base, Class) else base for base in twin.mro]
        else:
            twin.wrapped, twin.owner = self.values(twin.wrapped), list(map(self._class, twin.owner))
            twin.defaults = {name: self.values(values) for name, values in twin.defaults.items()}

    def _class(self, cls: Class) -> Class:
        return next((value for value in self._value(cls) if isinstance(value, Class)), cls)

    def _scope(self, scope: Scope) -> Scope:
        if self._heap.is_permanent(scope.table):
            return scope
        if scope not in self._scopes:
            twin = self._scopes[scope] = copy(scope)
            twin.table, twin.parent = self._table(scope.table), scope.parent and self._scope(scope.parent)
        return self._scopes[scope]

    def _table(self, table: Table) -> Table:
        if table not in self.tables:
            if len(self.tables) >= self._most or not self._is_new(table):
                raise Unrepeatable
            twin = self.tables[table] = self._heap.table({})
            twin.stored_at.update(table.stored_at)
            twin.slots.update({key: self.values(values) for key, values in table.slots.items()})
        return self.tables[table]
