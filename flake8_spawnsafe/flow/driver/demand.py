"""Calls into other files are followed on demand.

At first only those are followed that may reach workers or set a global. A skipped call leaves its mark on its result
and on its arguments. If a marked value gets to a boundary, the call is needed after all, and the run is repeated.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from itertools import chain

from ... import limits
from ...index import bindings
from ...index.gate import GLOBALS, WORKERS
from ...index.outliving import ANY_ATTRIBUTE
from ...index.products import RESULT
from ...index.questions import attributes_named, free_names, may_name, passed_on
from ...index.reach import Words
from ...syntax import FunctionNode, find, unmangle
from .. import assumptions
from ..spawn.boundaries import Boundaries
from ..spawn.global_writes import GlobalWrites
from ..state.arguments import Arguments
from ..state.frames import Frame
from ..state.machine import Machine, Phase
from ..state.values import (
    ANYTHING,
    Class,
    Function,
    Instance,
    Library,
    Method,
    Module,
    Note,
    Skip,
    Unknown,
    Value,
    Values,
    is_suspect,
    parts_of,
)
from .leads import Leads
from .skipped import SkippedCall

_GIVEN = 3
"""How deep an argument is looked into."""


class Demand:
    def __init__(self, vm: Machine, leads: Leads, writes: GlobalWrites, boundaries: Boundaries) -> None:
        self._vm = vm
        self._leads = leads
        self._writes = writes
        self._owners = boundaries.owners
        self._wanted = vm.gate.wanted_in(vm.facts.source)
        self.needed: set[ast.AST] = set()
        self.lacking = Words()
        """The names of the state that workers may lack. Code that has one is worth a call, as a hazard is."""
        self.skipped_at_import: dict[ast.AST, None] = {}
        self.passed_over: list[ast.AST] = []
        """The function of each call that the present entry has skipped."""
        self._skipped: dict[ast.AST, SkippedCall] = {}
        self._makers: dict[str, set[ast.AST]] = {}
        """By the name of a method that starts workers, the skipped functions that may make an object that has it."""

    @property
    def spares_own_calls(self) -> bool:
        vm = self._vm
        return vm.phase is Phase.ENTRY and vm.own_steps + vm.budget.own_steps > limits.OWN_STEPS

    def should_follow(self, function: Function, arguments: Arguments) -> bool:
        vm, caller = self._vm, self._vm.frame
        if caller.follows_all or caller.is_catalogue or self.is_needed(function, arguments):
            return True
        if function.module.is_main and (not self.spares_own_calls or self._leads.relevance_of(function) & self._wanted):
            return True
        if function.qualname.endswith((".__new__", ".__setattr__")) or bindings.only_reads(*function.site):
            return True  # Or there would be no object to mark, or a mark on every attribute.
        if caller.is_decorating and any(isinstance(v, Function) and v.module.is_main for v in chain(*arguments.all())):
            return True  # It may be a registry's.
        if caller.is_needed and (
            _is_short(function) or self._record(function, arguments).may_shape_a_value(self.lacking)
        ):
            return True
        if self.may_reach_workers(function, arguments):
            return function.module.is_main or not caller.module.is_main or self._takes_part(function, arguments)
        # Outside a script, only what the file itself sets up can be reported.
        is_own_doing = vm.in_script or vm.facts.is_script or _is_near_the_checked_file(caller)
        return is_own_doing and self._touches_globals(function)

    def is_needed(self, function: Function, arguments: Arguments) -> bool:
        """A dataset is nearly always sent, so its constructor is not worth the round that would show it."""
        if function.node in self.needed:
            return True
        if self._vm.in_test or not function.qualname.endswith(".__init__") or function.module.is_main:
            return False
        receivers = [value for value in arguments.get(0) if isinstance(value, Instance) and value.role == "dataset"]
        return bool(receivers) and self._record(function, arguments).may_shape_a_value(self.lacking)

    def unseen(self, instance: Instance, name: str) -> Values:
        calls = (self._skipped[skip.function] for skip in _skips_in(instance.note(Note.SKIPPED_CALLS)))
        skips = tuple([Skip(call.function.node, name) for call in calls if call.may_set(name)])
        return (Unknown(skipped=skips),) if skips else ()

    def should_decorate(self, statement: FunctionNode) -> bool:
        """Always, but for the helpers inside a test, which are many and seldom lead to workers."""
        vm = self._vm
        if not (vm.in_test and vm.frame.function and vm.frame.module is vm.main):
            return True
        return any(vm.gate.of_node(vm.frame.source, node) & WORKERS for node in statement.decorator_list)

    def may_reach_workers(self, function: Function, arguments: Arguments) -> bool:
        """By its own code, or by what it is given. Of its own object it may use only the attributes that it names."""
        leads = self._leads
        if leads.relevance_of(function) & WORKERS:
            return True
        receivers = arguments.get(0) if function.owner else ()
        if function.qualname.endswith(".__init__") and self._has_leading_class(receivers):
            return True  # It prepares what the other methods use.
        name = unmangle(function.qualname.rpartition(".")[2])
        if any(name in leads.names_of(receiver) for receiver in receivers):
            return True
        others = (values for values in (*arguments.all(), *function.captured().values()) if values is not receivers)
        given = [value for value in chain(*others) if leads.is_lead(value) and not self._is_mere_loader(value)]
        if any(map(leads.is_direct, given)) or leads.is_asked_by(function, given):
            return True
        if self._makers and self._is_given_a_maker(function, arguments):
            return True
        if name.endswith("__") and leads.is_asked_by(function, receivers):
            return True
        parameters = (parameter.arg for parameter in find(function.node.args, ast.arg) if parameter.arg != "self")
        return bool(given) and not passed_on(*function.site).isdisjoint(parameters)

    def skip(self, function: Function, arguments: Arguments) -> Values:
        """Mark the call's arguments, and give its marked result."""
        vm = self._vm
        self._record(function, arguments).add_dependencies(arguments)
        self.passed_over.append(function.node)
        given = list(chain(*arguments.all()))
        instances = [value for value in given if isinstance(value, Instance)]
        for instance in instances:
            earlier = tuple(_skips_in(instance.note(Note.SKIPPED_CALLS)))
            if (skip := Skip(function.node, ANY_ATTRIBUTE)) not in earlier:
                vm.heap.note(instance, Note.SKIPPED_CALLS, (Unknown(skipped=(*earlier, skip)),))
        if vm.importing:
            self.skipped_at_import[function.node] = None
        for name in vm.gate.carried_names(self._leads.relevance_of(function)):
            self._makers.setdefault(name, set()).add(function.node)
        for value in given:
            if isinstance(value, Instance | Unknown):
                vm.observer.escaped(value, depth=0)
        if function.owner and bindings.returns_itself(*function.site) and arguments.get(0):
            return arguments.get(0)
        return (
            ANYTHING if assumptions.returns_plain_data(function) else (Unknown(skipped=(Skip(function.node, RESULT),)),)
        )

    def require(self, values: Values) -> None:
        """Every call on which the values may depend."""
        self.needed.update(
            skip.function
            for skip in self._with_those_behind(values)
            if self._skipped[skip.function].may_set(skip.attribute)
        )

    def require_for_sending(self, values: Values, lacking: Words) -> None:
        """Only the calls that may make, or pass on, something that a worker could fail on."""
        is_telling: dict[Skip, bool] = {}
        for skip in _skips_in(value for value in values if isinstance(value, Unknown) and not value.is_plain):
            self._decide(skip, lacking, is_telling)
        self.needed.update(skip.function for skip in is_telling if is_telling[skip])

    def is_telling(self, skip: Skip) -> bool:
        """Whether the call would be needed if what depends on it were sent."""
        return self._decide(skip, self.lacking, {})

    def require_for_attribute(self, owner: Unknown, name: str) -> None:
        """The skipped call may have made an object whose method of this name leads to workers."""
        if name in self._makers:
            self.needed.update(
                self._makers[name].intersection(skip.function for skip in self._with_those_behind((owner,)))
            )

    def require_for_call(self, callee: Unknown, arguments: Arguments) -> None:
        """The callee, if it is given workers; or if it may be a container's, and keeps what may not pickle."""
        given = list(chain(*arguments.all())) if callee.skipped else []
        may_keep = any(skip.attribute != RESULT for skip in callee.skipped)
        if any(self._leads.is_direct(value) and not self._is_mere_loader(value) for value in given) or (
            may_keep and any(map(self._may_matter_when_kept, given))
        ):
            self.require((callee,))

    def _may_matter_when_kept(self, value: Value) -> bool:
        if isinstance(value, Unknown):
            calls = (self._skipped[skip.function] for skip in value.skipped if skip.attribute == RESULT)
            return self._vm.frame.is_needed and any(call.makes_a_hazard() for call in calls)
        is_own = isinstance(value.cls if isinstance(value, Instance) else value, Function | Class)
        return is_suspect(value, depth=0) or (is_own and self._vm.frame.is_needed)

    def _record(self, function: Function, arguments: Arguments) -> SkippedCall:
        if function.node not in self._skipped:
            self._skipped[function.node] = SkippedCall(self._vm, function)
        self._skipped[function.node].add(arguments)
        return self._skipped[function.node]

    def _with_those_behind(self, values: Values) -> list[Skip]:
        """What the arguments hide is needed along with the call, or each level of nesting would cost a round."""
        skips = list(dict.fromkeys(_skips_in(values)))
        for skip in skips:
            skips += (other for other in self._skipped[skip.function].behind(skip.attribute) if other not in skips)
        return skips

    def _decide(self, skip: Skip, lacking: Words, is_telling: dict[Skip, bool]) -> bool:
        if skip not in is_telling:
            is_telling[skip] = False
            call = self._skipped[skip.function]
            behind = [other for other in call.behind(skip.attribute) if self._decide(other, lacking, is_telling)]
            is_telling[skip] = bool(behind) or call.may_give(skip.attribute, lacking)
        return is_telling[skip]

    def _is_mere_loader(self, value: Value) -> bool:
        """A callee is taken to iterate a loader. Only at import does it matter whether it really does."""
        return (
            isinstance(value, Instance)
            and value in self._owners
            and self._owners[value].loader
            and not self._vm.importing
        )

    def _is_given_a_maker(self, function: Function, arguments: Arguments) -> bool:
        """Whether it asks the result of a skipped call for a method that starts workers."""
        behind = {skip.function for skip in _skips_in(chain(*arguments.all())) if skip.attribute == RESULT}
        asked = attributes_named(*function.site) & self._makers.keys() if behind else ()
        return any(not behind.isdisjoint(self._makers[name]) for name in asked)

    def _has_leading_class(self, receivers: Values) -> bool:
        classes = (receiver.cls if isinstance(receiver, Instance) else receiver for receiver in receivers)
        return any(isinstance(cls, Class) and self._leads.relevance_of(cls) & WORKERS for cls in classes)

    def _takes_part(self, function: Function, arguments: Arguments) -> bool:
        """Only a script reports all that it runs. Another file must supply or set something for the code it calls."""
        vm = self._vm
        if vm.in_script or (vm.facts.is_script and not vm.in_test):
            return True
        if not vm.in_test and bindings.returns_a_value(*function.site):
            return True  # It may be a loader, which this file then fills or starts.
        given = chain(*arguments.all(), *function.captured().values())
        return self._writes.has_writes_in(vm.facts.source) or any(
            self._is_supplied_here(value, _GIVEN) for value in given
        )

    def _is_supplied_here(self, value: Value, depth: int) -> bool:
        """Whether the checked file has made the value, or a part of it. A test counts only if it may not pickle."""
        in_test = self._vm.in_test
        if isinstance(value, Function | Class):
            return "<" in value.qualname or (value.module.is_main and not in_test)
        if isinstance(value, Unknown):
            calls = (self._skipped[skip.function] for skip in value.skipped if skip.attribute == RESULT)
            return depth == _GIVEN and not value.is_plain and any(call.makes_a_hazard() for call in calls)
        if isinstance(value, Method):
            return self._is_supplied_here(value.receiver, depth)
        if isinstance(value, Module | Library):
            return not in_test and (isinstance(value, Module) or value.is_module or self._leads.is_lead(value))
        if not isinstance(value, Instance):
            return False
        is_made_here = value.site.source is self._vm.facts.source
        is_telling = value.hazard or (isinstance(value.cls, Class) and value.cls.is_unusual)
        if (
            (is_telling and is_made_here)
            if in_test
            else (is_telling or (is_made_here and (value.entry or isinstance(value.cls, Class))))
        ):
            return True
        return depth > 0 and any(self._is_supplied_here(part, depth - 1) for part in (value.cls, *parts_of(value)))

    def _touches_globals(self, function: Function) -> bool:
        if bindings.sets_globals(*function.site) or self._uses_an_import_time_value(function):
            return True
        if not self._vm.in_test and not attributes_named(*function.site).isdisjoint(self._set_up_words(function)):
            return True
        is_procedure = not function.owner and not bindings.returns_a_value(*function.site)
        return is_procedure and bool(self._leads.relevance_of(function) & GLOBALS)

    def _set_up_words(self, function: Function) -> Iterator[str]:
        return chain(*map(self._vm.catalog.set_up_words, function.site.source.outline.packages))

    def _uses_an_import_time_value(self, function: Function) -> bool:
        """Such as a temporary path, which matters only if the parent is seen to use it."""
        source, node = function.site
        names = (name for statement in self._vm.side_effects.catalogued(source) for name in statement.binds())
        return any(may_name(source, node, name) and name in free_names(source, node) for name in names)


def _skips_in(values: Iterable[Value]) -> Iterator[Skip]:
    return (skip for value in values if isinstance(value, Unknown) for skip in value.skipped)


def _is_short(function: Function) -> bool:
    """Such a function costs less to run than to study, and often decides which way its caller goes."""
    node = function.node
    return not isinstance(node, FunctionNode) or (len(node.body) <= 2 and isinstance(node.body[-1], ast.Return))


def _is_near_the_checked_file(frame: Frame) -> bool:
    return frame.module.is_main or (frame.caller is not None and frame.caller.module.is_main)
