"""Globals of which nothing is known but where they are kept, such as a loaded config: which parts are read or set."""

from __future__ import annotations

from collections.abc import Hashable

from .. import assumptions
from ..state.alternatives import constants
from ..state.arguments import Arguments
from ..state.machine import Machine
from ..state.places import CONTENTS, Key, Member, Place
from ..state.values import ANYTHING, REST, Unknown, Values
from . import containers

_GETTER = "get"
"""How the names of methods begin, such as `getint`, whose argument says what they read."""


def get(vm: Machine, owner: Unknown, name: Hashable) -> Values:
    """An attribute, or what `key_of` gives."""
    assert owner.place
    if not (type(name) is str and name.startswith(_GETTER)):
        vm.observer.read_global(owner.place, name)
    member = Member(owner.place, name) if isinstance(name, str) and name != CONTENTS else None
    return (Unknown(None, owner.varies, owner.origin, member, skipped=owner.skipped, reason=owner.reason),)


def key_of(keys: Values, otherwise: Hashable = REST) -> Hashable:
    """Only strings are told apart: different numbers and slices may mean the same item."""
    match constants(keys):
        case [str(key)]:
            return Key(key)
    return otherwise


def call(vm: Machine, callee: Unknown, arguments: Arguments) -> Values:
    """Empty unless it gives an item."""
    match callee.place:
        case Member(Member() as owner, name) if name.startswith(_GETTER):
            return get(vm, callee._replace(place=owner), key_of(arguments.get(0), CONTENTS))
        case Member(Member() as owner, name) if assumptions.losses.changes_its_object(name, arguments, vm.catalog):
            _change(vm, owner, name, arguments)
        case Member() as variable if not isinstance(variable.owner, Member):
            vm.observer.read_global(variable, CONTENTS)  # It is called itself, as a model is.
    return ()


def _change(vm: Machine, owner: Place, method: str, arguments: Arguments) -> None:
    keys: list[Hashable] = [REST]
    if method == "update" and not (arguments.more or arguments.more_keywords):
        keys = [*containers.mapping_slots(vm, arguments.get(0)), *arguments.keywords] or keys
    for key in keys:
        vm.observer.wrote_global(owner, Key(key) if isinstance(key, str) else REST, ANYTHING)
