"""A singleton that a getter or a `__new__` makes from the first call's arguments, which a worker may not repeat."""

from __future__ import annotations

import ast
from collections.abc import Hashable
from typing import NamedTuple

from ...index.questions import free_names
from ...syntax import assignments_in, find
from .. import assumptions
from ..facts import Site
from ..python import attributes
from ..python.classes import FIRST_ARGUMENTS, FIRST_RESULT
from ..state.arguments import Arguments
from ..state.machine import Machine, Phase
from ..state.places import Member, Place
from ..state.values import ANYTHING, NONE, REST, Class, Function, Values


class _Bare(NamedTuple):
    """A singleton that the present worker has made without arguments."""

    maker: Place
    cls: Class
    code: list[Function]
    """The function that has stored it, and its constructors."""


class FirstArguments:
    def __init__(self, vm: Machine) -> None:
        self._vm = vm
        self._bare: dict[Place, _Bare] = {}
        """By where each is kept."""

    def end_worker(self) -> None:
        self._bare.clear()

    def record_making(self, kept: Member, values: Values) -> None:
        """The running function has stored an object in a global that had none."""
        vm, frame = self._vm, self._vm.frame
        function, caller, cls = frame.function, frame.caller, getattr(next(iter(values), None), "cls", None)
        if not (isinstance(cls, Class) and function and caller and frame.arguments) or kept.name == FIRST_RESULT:
            return
        named = next(iter(frame.arguments.get(0)), None) if function.qualname.endswith(".__new__") else function
        if not (isinstance(named, Class | Function) and (maker := named.attrs.place)):
            return
        constructors = [each for each in attributes.in_bases(vm, cls.mro, "__init__") if isinstance(each, Function)]
        given = _without_receiver(function, frame.arguments)
        if vm.phase is Phase.WORKER:
            if all(values == NONE for values in given.all() if values):
                self._bare[kept] = _Bare(maker, cls, [function, *constructors])
        elif assumptions.losses.keeps_its_arguments(frame, given, constructors, is_own_class=named is cls):
            with vm.standing_at(Site(caller.source, caller.node)):
                vm.observer.wrote_global(maker, FIRST_ARGUMENTS, ANYTHING)

    def record_read(self, place: Place, key: Hashable) -> None:
        if (bare := self._bare.get(place)) and not self._is_making(bare) and _may_depend_on_arguments(bare, str(key)):
            self._vm.observer.read_global(bare.maker, FIRST_ARGUMENTS)

    def record_store(self, place: Place, key: Hashable) -> None:
        """A worker may set its singleton up after all."""
        if (bare := self._bare.get(place)) and not self._is_making(bare):
            names = {each.arg for function in bare.code for each in find(function.node.args, ast.arg)}
            if key is REST or str(key).lstrip("_") in names:
                self._vm.observer.wrote_global(bare.maker, FIRST_ARGUMENTS, ANYTHING)

    def record_call(self, function: Function, arguments: Arguments) -> None:
        """Or it may give the arguments to a later call."""
        for bare in self._bare.values():
            if function is bare.code[0] and any(_without_receiver(function, arguments).all()):
                self._vm.observer.wrote_global(bare.maker, FIRST_ARGUMENTS, ANYTHING)

    def _is_making(self, bare: _Bare) -> bool:
        return any(frame.function in bare.code for frame in self._vm.frame.with_callers())


def _may_depend_on_arguments(bare: _Bare, attribute: str) -> bool:
    """Unless it is the class's own, or is made from globals and constants alone."""
    assignments = (each for function in bare.code for each in assignments_in(function.node))
    stored = [value for target, value in assignments if getattr(target, "attr", None) == attribute]
    if not stored:
        return not any(attribute in base.attrs.slots for base in bare.cls.mro if isinstance(base, Class))
    free = {name for function in bare.code for name in free_names(*function.site)}
    return any(name.id not in free for value in stored for name in find(value, ast.Name))


def _without_receiver(function: Function, arguments: Arguments) -> Arguments:
    return arguments.with_positional(arguments.positional[function.has_a_receiver :])
