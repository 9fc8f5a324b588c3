"""Globals of which nothing is known but where they are kept, such as a loaded config: which parts are read or set."""

from __future__ import annotations

from collections.abc import Hashable

from .. import assumptions
from ..state.alternatives import constants
from ..state.arguments import Arguments
from ..state.machine import Machine
from ..state.places import Key, Member
from ..state.values import ANYTHING, REST, Unknown, Values


def get(vm: Machine, owner: Unknown, name: Hashable) -> Values:
    """An attribute, or what `key_of` gives."""
    assert owner.place
    vm.observer.read_global(owner.place, name)
    member = Member(owner.place, name) if isinstance(name, str) else None
    return (Unknown(None, owner.varies, owner.origin, member, skipped=owner.skipped, reason=owner.reason),)


def key_of(keys: Values) -> Hashable:
    """Only strings are told apart: different numbers and slices may mean the same item."""
    match constants(keys):
        case [str(key)]:
            return Key(key)
    return REST


def call(vm: Machine, callee: Unknown, arguments: Arguments) -> Values:
    """Empty unless it gives an item."""
    method = callee.place
    if not isinstance(method, Member):
        return ()
    if not isinstance(method.owner, Member):
        vm.read_whole(callee)  # The variable itself is called, as a model is.
        return ()
    if method.name == "get":
        return get(vm, callee._replace(place=method.owner), key_of(arguments.get(0)))
    if any(arguments.all()) and assumptions.changes_its_object(method.name, vm.catalog):
        are_all_named = method.name == "update" and not (arguments.get(0) or arguments.more_keywords)
        for key in map(Key, arguments.keywords) if are_all_named else [REST]:
            vm.observer.wrote_global(method.owner, key, ANYTHING)
    return ()
