"""Which calls to follow: at first only the checked file's own, and those that may reach workers or set a global."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from ... import limits
from ...index import bindings
from ...index.gate import DATASETS, WORKERS
from ...index.questions import attributes_named, passed_on
from ...project.outline import dotted_names
from ...syntax import FunctionNode, find, last_name, unmangle
from ..python import classes
from ..spawn.global_writes import GlobalWrites
from ..state.alternatives import parts_of
from ..state.arguments import Arguments
from ..state.frames import Frame
from ..state.machine import Machine, Phase
from ..state.values import SIMPLE, Class, Function, Instance, Library, Method, Module, Unknown, Value, Values
from .leads import Leads, asked_of_self
from .needs import Needs
from .setters import Setters

_DEPTH, _DEPTH_IN_TESTS = 3, 6
"""How deep an argument is looked into. In a test fewer kinds of value count, so the search can go further."""
_SPARING_A_TEST = ("skip", "skipif", "skipIf", "skipUnless", "skipTest", "SkipTest", "xfail", "set_start_method")
"""A helper that names one of these may keep a test from failing."""


class Demand:
    def __init__(self, vm: Machine, leads: Leads, writes: GlobalWrites, needs: Needs) -> None:
        self._vm = vm
        self._leads = leads
        self._writes = writes
        self._needs = needs
        self._wanted = vm.gate.wanted_in(vm.facts.source)
        self._is_small = vm.project.imports_less_than(vm.facts.source, limits.SMALL_PROGRAM_CHARACTERS)
        self._steps_at_import: Counter[ast.AST] = Counter()
        """What each function has taken in the statements of imported modules."""
        self._users_of_datasets: set[ast.AST] = set()
        self._setters = Setters(vm, leads, needs)

    @property
    def spares_own_calls(self) -> bool:
        """In a large class each method is an entry, and would run most of the others again."""
        vm = self._vm
        return vm.phase is Phase.ENTRY and vm.own_steps + vm.budget.own_steps > limits.OWN_STEPS

    def should_follow(self, function: Function, arguments: Arguments) -> bool:
        vm, caller = self._vm, self._vm.frame
        is_routine = caller.follows_all and self._is_routine_at_import(function)
        if (caller.follows_all and not is_routine) or caller.is_catalogue or self.is_needed(function, arguments):
            return True
        if function.module.is_main and (not self.spares_own_calls or self.is_wanted(function)):
            return True
        if function.qualname.endswith((".__new__", ".__setattr__")) or bindings.only_reads(*function.site):
            return True  # Or there would be no object to mark, or a mark on every attribute.
        if caller.is_decorating and any(isinstance(v, Function) and v.module.is_main for v in chain(*arguments.all())):
            return True  # It may be a registry's.
        if (caller.is_needed or is_routine) and (
            bindings.is_short(function.node)
            or self._needs.record(function, arguments).may_shape_a_value(self._needs.lacking)
        ):
            return True
        if vm.in_test and vm.is_precise and not attributes_named(*function.site).isdisjoint(_SPARING_A_TEST):
            return True
        if self.may_reach_workers(function, arguments):
            return function.module.is_main or not caller.module.is_main or self._takes_part(function, arguments)
        if self._is_small and self._may_tell_more_when_run(function):
            # To stop half way may leave something set that a later call puts back, so a precise run goes on.
            if vm.all_steps < limits.SMALL_PROGRAM_STEPS or vm.is_precise:
                return True
        return self._setters.may_set_a_global(function, arguments)

    def is_followed_through_its_wrapper(self, function: Function, arguments: Arguments) -> bool:
        """A decorator's wrapper calls it. What counts is who has called the wrapper."""
        vm, wrapper = self._vm, self._vm.frame
        while vm.frame.caller and vm.frame.function and vm.frame.function.decorates is function:
            vm.frame = vm.frame.caller
        try:
            return vm.frame is not wrapper and self.should_follow(function, arguments)
        finally:
            vm.frame = wrapper

    def is_wanted(self, function: Function) -> bool:
        is_a_user = function.original.node in self._users_of_datasets
        return is_a_user or bool(self._leads.relevance_of(function) & self._wanted)

    def note_users_of_datasets(self, cls: Class) -> None:
        """What one method makes for another is offered to nobody, unless that one passes it on. So it must be run."""
        methods = ((unmangle(name), method.original) for name, method in classes.methods_of(cls))
        own = {name: method for name, method in methods if method.module.is_main}
        users = {name for name, method in own.items() if self._leads.relevance_of(method) & self._wanted & DATASETS}
        while users and (further := [name for name in own.keys() - users if uses_one_of(own[name], users)]):
            users.update(further)
        self._users_of_datasets.update(own[name].node for name in users)

    def run_at_import(self, frame: Frame, body: Callable[[], Values]) -> Values:
        assert frame.function
        before = self._vm.all_steps
        result = body()
        self._steps_at_import[frame.function.node] += self._vm.all_steps - before
        return result

    def is_needed(self, function: Function, arguments: Arguments) -> bool:
        """A dataset is nearly always sent, so its constructor is not worth the round that would show it."""
        if function.node in self._needs.needed:
            return True
        if self._vm.in_test or not function.qualname.endswith(".__init__") or function.module.is_main:
            return False
        receivers = [value for value in arguments.get(0) if isinstance(value, Instance) and value.role == "dataset"]
        return bool(receivers) and self._needs.record(function, arguments).may_shape_a_value(self._needs.lacking)

    def should_decorate(self, statement: FunctionNode) -> bool:
        """Always, but for the helpers inside a test, which are many and seldom lead to workers."""
        vm = self._vm
        if not (vm.in_test and vm.frame.function and vm.frame.module is vm.main):
            return True
        return any(
            last_name(getattr(node, "func", None)) == "wraps" or vm.gate.of_node(vm.frame.source, node) & WORKERS
            for node in statement.decorator_list
        )

    def may_reach_workers(self, function: Function, arguments: Arguments) -> bool:
        """By its own code, or by what it is given. Of its own object it may use only the attributes that it names."""
        leads = self._leads
        if leads.relevance_of(function) & WORKERS:
            return True
        receivers = arguments.receivers_of(function)
        if function.qualname.endswith(".__init__") and self._has_leading_class(receivers):
            return True  # It prepares what the other methods use.
        name = unmangle(function.qualname.rpartition(".")[2])
        if any(name in leads.names_of(receiver) for receiver in receivers):
            return True
        others = (values for values in (*arguments.all(), *function.captured().values()) if values is not receivers)
        given = [value for value in chain(*others) if leads.is_lead(value) and not leads.is_mere_loader(value)]
        if any(map(leads.is_direct, given)) or leads.is_asked_by(function, given):
            return True
        if self._needs.is_given_a_maker(function, arguments):
            return True
        if name.endswith("__") and leads.is_asked_by(function, receivers):
            return True
        parameters = (parameter.arg for parameter in find(function.node.args, ast.arg) if parameter.arg != "self")
        return bool(given) and not passed_on(*function.site).isdisjoint(parameters)

    def _may_tell_more_when_run(self, function: Function) -> bool:
        """Any but a recursive call, which would only meet its limit, and a short function that calls no other."""
        source, node = function.site
        if any(frame.function and frame.function.node is node for frame in self._vm.frame.with_callers()):
            return False
        if function.owner or not bindings.is_short(function.node):
            return True
        if any(isinstance(call.func, ast.Subscript) for call in find(node, ast.Call)):
            return True
        names = dotted_names(source.outline.code_of(node.lineno, node.end_lineno)) - {function.qualname}
        return any(each.is_definition for _, each in self._vm.references.resolve(source, names, own=True)[1])

    def _is_routine_at_import(self, function: Function) -> bool:
        """A library may check the arguments, or write the docstrings, of hundreds of definitions in one way."""
        vm = self._vm
        is_ordinary = vm.imports.under_way and not (vm.strict or vm.heap.cautious)
        return bool(is_ordinary) and self._steps_at_import[function.node] > limits.ROUTINE_STEPS

    def _has_leading_class(self, receivers: Values) -> bool:
        owners = (receiver.cls if isinstance(receiver, Instance) else receiver for receiver in receivers)
        return any(isinstance(cls, Class) and self._leads.relevance_of(cls) & WORKERS for cls in owners)

    def _takes_part(self, function: Function, arguments: Arguments) -> bool:
        """Only a script reports all that it runs. Another file must supply or set something for the code it calls."""
        vm = self._vm
        if vm.in_script or (vm.facts.is_script and not vm.in_test):
            return True
        if not vm.in_test and bindings.returns_a_value(*function.site):
            return True  # It may be a loader, which this file then fills or starts.
        return self.is_involved(chain(*arguments.all(), *function.captured().values()))

    def is_involved(self, given: Iterable[Value]) -> bool:
        """Whether the checked file has set a global, or has supplied one of these."""
        if self._writes.has_writes_in(self._vm.facts.source):
            return True
        given = list(given)
        objects = (value for value in given if isinstance(value, Unknown) and not value.is_plain)
        if any(self._needs.may_be_a_hazard(value) or self._needs.may_hold_own_code(value) for value in objects):
            return True
        return any(map(self._is_supplied_here, _with_parts(given, _DEPTH_IN_TESTS if self._vm.in_test else _DEPTH)))

    def _is_supplied_here(self, value: Value) -> bool:
        """Whether the checked file has made the value. A test counts only if it may not pickle."""
        in_test = self._vm.in_test
        if isinstance(value, Function | Class):
            return "<" in value.qualname or (value.module.is_main and not in_test)
        if isinstance(value, Module | Library):
            return not in_test and (isinstance(value, Module) or value.is_module or self._leads.is_lead(value))
        if not isinstance(value, Instance):
            return False
        is_made_here = value.site.source is self._vm.facts.source
        is_telling = value.hazard or (isinstance(value.cls, Class) and value.cls.is_unusual)
        if in_test:
            return bool(is_telling) and is_made_here
        return bool(is_telling or (is_made_here and (value.entry or isinstance(value.cls, Class))))


def _with_parts(values: Iterable[Value], depth: int) -> Iterator[Value]:
    """The values, and the classes and parts of the objects among them, nearest first."""
    seen: set[Value] = set()
    for _ in range(depth + 1):
        receivers = (value.receiver if isinstance(value, Method) else value for value in values)
        layer = [value for value in dict.fromkeys(receivers) if type(value) not in SIMPLE and value not in seen]
        yield from layer
        seen.update(layer)
        values = [part for value in layer if isinstance(value, Instance) for part in (value.cls, *parts_of(value))]


def uses_one_of(method: Function, names: set[str]) -> bool:
    return any(use[0] in names for use in asked_of_self(method))
