"""What a skipped call could have contributed to a value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain

from ...index.gate import GLOBALS
from ...index.origins import Product
from ...index.outliving import ANY_ATTRIBUTE, EMPTIED
from ...index.products import RESULT, Answer, Code, attributes_cleared_by
from ...index.reach import Words
from ..state.alternatives import parts_of, skips_in
from ..state.arguments import Arguments
from ..state.machine import Machine
from ..state.observer import Route
from ..state.skips import Skips
from ..state.values import SIMPLE, Class, Descriptor, Function, Instance, Library, Method, Module, Note, Unknown, Value

_WRAPPINGS = 2
"""As in `Compose([make_step()])`."""


class SkippedCall:
    """A function, and all that it has been given."""

    def __init__(self, vm: Machine, function: Function) -> None:
        self._vm = vm
        self.function = function
        self._given: set[Value] = set()
        self._receivers: set[Value] = set()
        self._behind: Skips = 0
        self._behind_receivers: Skips = 0
        """The skipped calls that the arguments depend on."""
        self._harmless: dict[Words, set[Value]] = {}
        """Given values that cannot change. A decorator is given hundreds, and is asked about them at each call."""
        self._classes: dict[Class, None] = {}
        self._answers: dict[str, Answer] = {}
        self._attributes: tuple[set[str], set[str]] | None = None
        self._methods_named: dict[str, list[Code]] = {}
        self.set_on_result: set[str] = set()
        self.given_a_hazard: set[str] = set()
        """The attributes that it may have set, or its result, if other code has then put a hazard into them."""

    def add(self, arguments: Arguments) -> bool:
        """True if it is given a new class, whose methods may change the answers."""
        classes = len(self._classes)
        receivers = arguments.receivers_of(self.function)
        for value in chain(*arguments.all(), *self.function.captured().values()):
            if type(value) not in SIMPLE:
                (self._receivers if value in receivers else self._given).add(value)
                self._add_class(value.cls if isinstance(value, Instance) else value)
        return len(self._classes) > classes

    def add_dependencies(self, arguments: Arguments) -> None:
        receivers = arguments.receivers_of(self.function)
        for values in arguments.all():
            if values is receivers:
                self._behind_receivers |= _skips_within(values, 0)
            else:
                self._behind |= _skips_within(values, _WRAPPINGS)

    def behind(self, attribute: str) -> Skips:
        """The skipped calls on which that attribute, or the result, may depend through an argument."""
        answer = self._ask(attribute)
        if not (self._may_come_from_outside(answer) or answer.product is Product.HAZARDS):
            return 0
        return self._behind | (self._behind_receivers if attribute == RESULT else 0)

    def may_set(self, attribute: str) -> bool:
        if attribute == RESULT or (attribute == ANY_ATTRIBUTE and self._may_fill_itself()):
            return True
        names, filled = self._attributes_set_and_filled()
        if attribute in filled and self._vm.is_precise:
            return True  # Even plain data in a container may decide a test.
        return (
            bool(names - {EMPTIED}) if attribute == ANY_ATTRIBUTE else not names.isdisjoint((attribute, ANY_ATTRIBUTE))
        )

    def may_mend(self, route: Route) -> bool:
        """Whether it may have changed one of the slots, in what it was given or near that, also through its result."""
        near = self._given | self._receivers
        for _ in range(_WRAPPINGS):
            near.update([part for value in near if isinstance(value, Instance) for part in parts_of(value)])
        slots = [(holder, name) for holder, name in route if holder in near]
        for holder, _ in slots:
            self._add_class(holder.cls)
        if not slots:
            return False
        cleared = attributes_cleared_by(self.function.site, self._methods)
        names = self.set_on_result | self._attributes_set_and_filled()[0] | cleared
        return any(name in names for _, name in slots)

    def may_change(self, attribute: str) -> bool:
        """Also by adding to its container, unless that is plain data, as it mostly is."""
        _, filled = self._attributes_set_and_filled()
        return self.may_set(attribute) or (attribute in filled and self.may_give(attribute, Words()))

    def was_given_own_code(self) -> bool:
        """A nested function or class of the checked file."""
        return any(isinstance(v, Function | Class) and v.module.is_main and "<" in v.qualname for v in self._given)

    def may_give(self, attribute: str, lacking: Words) -> bool:
        """Whether that attribute, or the result, may come to hold a hazard, or code that reads what is lacking."""
        answer = self._ask(attribute)
        if self._is_telling(answer.product, self.function, lacking):
            return True
        if answer.has_a_logger and self._vm.parent_has_a_log:
            return True
        if attribute in self.given_a_hazard or (attribute == ANY_ATTRIBUTE and self.given_a_hazard - {RESULT}):
            return True
        if attribute == RESULT and self._returns_what_it_fills(answer):
            return True
        if answer.product is Product.OBJECTS and self._vm.gate.of_node(*self.function.site) & GLOBALS:
            return True  # It may also set what the object's code reads.
        # What a method stores of its own object, that has held already.
        given = self._given | self._receivers if attribute == RESULT else self._given
        return self._may_come_from_outside(answer) and self._any_offers(given, lacking)

    def makes_a_hazard(self) -> bool:
        return self._ask(RESULT).product is Product.HAZARDS

    def may_shape_a_value(self, lacking: Words) -> bool:
        """Through its result or its arguments."""
        return self.may_give(RESULT, lacking) or self.may_give(ANY_ATTRIBUTE, lacking)

    def _add_class(self, cls: Value) -> None:
        if isinstance(cls, Class) and cls not in self._classes:
            self._classes[cls] = None
            self._answers, self._attributes, self._methods_named = {}, None, {}

    def _returns_what_it_fills(self, result: Answer) -> bool:
        """A method's own object is marked, and so need not be counted."""
        return (
            result.has_parameters
            and not self.function.has_a_receiver
            and self._ask(ANY_ATTRIBUTE).product is Product.HAZARDS
        )

    def _may_fill_itself(self) -> bool:
        """A subclass of `dict` or `list` keeps what it is given as items, not as attributes."""
        return any(isinstance(receiver, Instance) and receiver.shape for receiver in self._receivers)

    def _attributes_set_and_filled(self) -> tuple[set[str], set[str]]:
        if self._attributes is None:
            self._attributes = self._vm.products.attributes_set_by(self.function.site, self._methods)
        return self._attributes

    def _may_come_from_outside(self, answer: Answer) -> bool:
        return answer.has_parameters or (answer.is_possible and bool(self.function.captured()))

    def _ask(self, attribute: str) -> Answer:
        if attribute not in self._answers:
            self._answers[attribute] = self._vm.products.ask(self.function.site, attribute, self._methods)
        return self._answers[attribute]

    def _methods(self, name: str) -> list[Code]:
        if name not in self._methods_named:
            self._methods_named[name] = list(dict.fromkeys(self._find_methods(name)))
        return self._methods_named[name]

    def _find_methods(self, name: str) -> Iterator[Code]:
        bases = dict.fromkeys(base for cls in self._classes for base in cls.mro if isinstance(base, Class))
        for value in chain(*(base.attrs.slots.get(name, ()) for base in bases)):
            for function in value.getter if isinstance(value, Descriptor) else (value,):
                if isinstance(function, Function):
                    yield from (layer.site for layer in function.layers)
                elif isinstance(function, Class):
                    yield function.site
        for base in bases:  # It may be a method of something that the object holds.
            yield from self._vm.products.methods_near(base.site, name)

    def _any_offers(self, given: set[Value], lacking: Words) -> bool:
        harmless = self._harmless.setdefault(lacking, set())
        for value in _with_contents(given - harmless):
            if self._offers(value, lacking):
                return True
            if not isinstance(value, Instance | Method):
                harmless.add(value)
        return False

    def _offers(self, value: Value, lacking: Words) -> bool:
        """Whether a callee could get such a thing out of the value, by keeping it or by calling it."""
        if isinstance(value, Instance):
            is_unusual = isinstance(value.cls, Class) and self._is_unusual(value.cls, lacking)
            return bool(value.hazard or value.paused) or is_unusual
        if isinstance(value, Function | Class):
            product = self._vm.products.ask(value.site, RESULT, lambda _: ()).product
            return self._is_unusual(value, lacking) or self._is_telling(product, value, lacking)
        if isinstance(value, Library) and not value.is_module:
            entry = self._vm.catalog.entry(value.name)
            return entry is not None and self._vm.catalog.may_give_a_hazard(entry)
        return isinstance(value, Module | Library)

    def _is_unusual(self, definition: Function | Class, lacking: Words) -> bool:
        """Whether pickle may not find it by its name, or may stumble over its objects."""
        if "<" in definition.qualname or definition.module.is_main:
            return True
        is_unusual = isinstance(definition, Class) and definition.is_unusual
        return is_unusual or self._vm.reach.has_one_of(lacking, *definition.site)

    def _is_telling(self, product: Product, maker: Function | Class, lacking: Words) -> bool:
        if product is Product.OBJECTS:
            return self._vm.reach.has_one_of(lacking, *maker.site)
        return product is Product.HAZARDS


def _skips_within(values: Iterable[Value], depth: int) -> Skips:
    skips = 0
    for value in values:
        if type(value) is Unknown and not value.is_plain:
            skips |= value.skipped
        elif type(value) is Method:
            skips |= _skips_within((value.receiver,), depth)
        elif type(value) is Instance:
            skips |= skips_in(value.note(Note.SKIPPED_CALLS))
            if depth and value.attrs is not value.items:  # A config holds only data.
                skips |= _skips_within(parts_of(value), depth - 1)
    return skips


def _with_contents(values: Iterable[Value]) -> Iterator[Value]:
    pending = list(values)
    seen = set(pending)
    for value in pending:
        yield value
        parts: Iterable[Value] = (value.function, value.receiver) if isinstance(value, Method) else ()
        if isinstance(value, Instance) and value.attrs is not value.items:  # A config holds only data.
            parts = parts_of(value)
        new = [part for part in parts if type(part) not in SIMPLE and part not in seen]
        pending += dict.fromkeys(new)
        seen.update(new)
