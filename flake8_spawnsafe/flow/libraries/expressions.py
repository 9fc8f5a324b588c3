"""Running the catalogue's small Python expressions, on behalf of the call that is under way."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache

from ...catalog.schema import Entry, Unpicklable
from ..python import conditions, expressions, functions
from ..state.alternatives import constant, present, skips_in
from ..state.arguments import Arguments
from ..state.frames import Frame
from ..state.machine import Machine
from ..state.values import ANYTHING, Instance, Reason, Scope, Slots, Unknown, Values

AMONG_THE_OPTIONS = Reason.of("it may be among options that are not known")


def evaluate(vm: Machine, text: str, variables: Mapping[Hashable, Values]) -> Values:
    if text in variables:
        return variables[text]
    node = _parse(text)
    if isinstance(node, ast.Constant) and node.value is not ...:
        return constant(node.value)
    with catalogue_frame(vm, variables):
        return expressions.evaluate(vm, node)


def decide(vm: Machine, text: str, variables: Mapping[Hashable, Values]) -> bool | None:
    return conditions.truth(vm, evaluate(vm, text, variables))


def applies(vm: Machine, record: Entry | Unpicklable, variables: Slots) -> bool:
    """Whether an effect or a hazard is certain for these arguments."""
    return decide(vm, record.when, variables) is True and decide(vm, record.unless, variables) is False


def bind(vm: Machine, entry: Entry, arguments: Arguments) -> Slots:
    """The entry's parameters. One with a default keeps it unless the caller is seen to give another."""
    if not entry.parameters:
        return {}
    signature = _parse(f"lambda {entry.parameters}: 0")
    assert isinstance(signature, ast.Lambda)
    with catalogue_frame(vm, {}):
        defaults = functions.evaluate_defaults(vm, signature)
        variables = functions.bind_parameters(vm, signature.args, defaults, arguments, seen_only=True)
    count = entry.workers.enabled if entry.workers and entry.workers.loader else ""
    if count and arguments.more_keywords:
        vm.observer.sent(arguments.more_keywords)  # A skipped call may have put the collate function there.
    if arguments.more_keywords and variables.get(count) == defaults.get(count, ()) and count not in arguments.keywords:
        # It may be among the options that are not known, but a test spells out the workers that it wants.
        if not (vm.in_test and vm.frame.is_in_a_test):
            variables[count] = (Unknown(skipped=skips_in(arguments.more_keywords), reason=AMONG_THE_OPTIONS),)
    return variables


def variables_of(vm: Machine, instance: Instance) -> Slots:
    """What the constructor was given; of what it kept, the present value."""
    if instance.entry is None:
        return {"self": (instance,)}
    given = instance.arguments or bind(vm, instance.entry, Arguments.unknown())
    variables: Slots = {**given, "self": (instance,)}
    for parameter, attribute in kept(instance.entry):
        if attribute:
            variables[parameter] = present(instance.attrs.slots.get(attribute)) or ANYTHING
    return variables


def kept(entry: Entry) -> Iterator[tuple[str, str]]:
    """Each kept parameter and its attribute. A `**parameter` has none: each of its keys is one."""
    for text in entry.keeps:
        parameter, _, attribute = text.partition(" as ")
        yield parameter.lstrip("*"), "" if text.startswith("**") else attribute or parameter


@cache
def _parse(text: str) -> ast.expr:
    return ast.parse(text.replace("[]", "[...]"), mode="eval").body


@contextmanager
def catalogue_frame(vm: Machine, variables: Mapping[Hashable, Values]) -> Iterator[None]:
    outer = vm.frame
    frame = vm.frame = Frame(outer.module, vm.site(), Scope(vm.heap.table(dict(variables)), None), outer)
    frame.is_catalogue = True
    try:
        yield
    finally:
        vm.frame = outer
