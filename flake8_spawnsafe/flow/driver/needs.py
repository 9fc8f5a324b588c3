"""Skipped calls, and which of them turn out to be needed.

A skipped call leaves its mark on its result and on its arguments. If a marked value gets to a boundary, the call is
needed after all, and the code around it is run again.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ...index import bindings
from ...index.outliving import ANY_ATTRIBUTE
from ...index.products import RESULT
from ...index.questions import attributes_named
from ...index.reach import Words
from .. import assumptions
from ..state.alternatives import is_suspect, parts_of, skips_hiding_objects, skips_in
from ..state.arguments import Arguments
from ..state.machine import Machine
from ..state.observer import Route
from ..state.skips import Skip, SkipNumbers, Skips
from ..state.values import ANYTHING, Class, Function, Instance, Note, Unknown, Value, Values
from .leads import Leads
from .skipped import SkippedCall


class _Verdicts:
    def __init__(self, lacking: Words) -> None:
        self.lacking = lacking
        self.asked: Skips = 0
        self.telling: Skips = 0


class Needs:
    def __init__(self, vm: Machine, leads: Leads) -> None:
        self._vm = vm
        self._leads = leads
        self.needed: set[ast.AST] = set()
        self.lacking = Words()
        """The names of the state that workers may lack. Code that has one is worth a call, as a hazard is."""
        self.skipped_at_import: dict[ast.AST, None] = {}
        self.skipped_by_imports: set[ast.AST] = set()
        """No round runs an imported module's statement again."""
        self.passed_over: list[ast.AST] = []
        """The function of each call that the present entry has skipped."""
        self._skipped: dict[ast.AST, SkippedCall] = {}
        self._numbers = SkipNumbers()
        self._unseen: dict[tuple[Values, str], Values] = {}
        self._makers: dict[str, set[ast.AST]] = {}
        """By the name of a method that starts workers, the skipped functions that may make an object that has it."""

    def skip(self, function: Function, arguments: Arguments) -> Values:
        """Mark the call's arguments, and give its marked result."""
        vm = self._vm
        self.record(function, arguments).add_dependencies(arguments)
        if vm.imports.under_way:
            self.skipped_by_imports.add(function.node)
        else:
            self.passed_over.append(function.node)
            if vm.importing:
                self.skipped_at_import[function.node] = None
        given = list(chain(*arguments.all()))
        mark = self._numbers.only(function.node, ANY_ATTRIBUTE)
        marked = [value for value in given if isinstance(value, Instance)]
        if any(map(_is_local_function, given)):  # A setter may hand it down.
            marked += [part for value in marked for part in parts_of(value) if isinstance(part, Instance)]
        for instance in marked:
            if not (earlier := skips_in(instance.note(Note.SKIPPED_CALLS))) & mark:
                vm.heap.note(instance, Note.SKIPPED_CALLS, (Unknown(skipped=earlier | mark),))
        for name in vm.gate.carried_names(self._leads.relevance_of(function)):
            self._makers.setdefault(name, set()).add(function.node)
        for value in given:
            if isinstance(value, Instance | Unknown):
                vm.observer.escaped(value, depth=0)
        if function.has_a_receiver and bindings.returns_itself(*function.site) and arguments.get(0):
            return arguments.get(0)
        if assumptions.objects.returns_plain_data(function):
            return ANYTHING
        return (Unknown(skipped=self._numbers.only(function.node, RESULT)),)

    def unseen(self, instance: Instance, name: str) -> Values:
        key = marks, _ = instance.note(Note.SKIPPED_CALLS), name
        if key not in self._unseen:
            marked = self._numbers.members(skips_in(marks))
            skips = sum(self._numbers.only(node, name) for node, _ in marked if self._skipped[node].may_change(name))
            self._unseen[key] = (Unknown(skipped=skips),) if skips else ()
        return self._unseen[key]

    def require(self, values: Values) -> None:
        """Every call on which the values may depend."""
        self.needed.update(
            skip.function
            for skip in self._with_those_behind(values)
            if self._skipped[skip.function].may_set(skip.attribute)
        )

    def require_for_sending(self, values: Values, lacking: Words) -> None:
        """Only the calls that may make, or pass on, something that a worker could fail on."""
        verdicts = _Verdicts(lacking)
        self._decide(skips_hiding_objects(values), verdicts)
        self.needed.update(skip.function for skip in self._numbers.members(verdicts.telling))

    def require_menders(self, route: Route) -> None:
        self.needed.update(node for node, call in self._skipped.items() if call.may_mend(route))
        self._unseen.clear()  # The calls may have come to know further classes.

    def require_callers_at_import(self, names: Words) -> None:
        calls = (self._skipped[node].function for node in self.skipped_at_import)
        self.needed.update(call.node for call in calls if self._vm.reach.has_one_of(names, *call.site))

    def note_store(self, owner: Unknown, attribute: str, values: Values) -> None:
        for function in self._results_in((owner,)):
            self._skipped[function].set_on_result.add(attribute)
        self._note_given(owner, values)

    def is_telling(self, skips: Skips) -> bool:
        """Whether one of the calls would be needed if what depends on it were sent."""
        return self.harmless(skips) != skips

    def harmless(self, skips: Skips) -> Skips:
        return skips and skips & ~self._decide(skips, _Verdicts(self.lacking))

    def makers_of(self, owner: Unknown, name: str) -> set[ast.AST]:
        """The skipped calls that may have made it, as an object whose method of this name leads to workers."""
        behind = self._with_those_behind((owner,)) if name in self._makers else ()
        return {skip.function for skip in behind if skip.function in self._makers[name]}

    def require_for_call(self, callee: Unknown, arguments: Arguments) -> None:
        """The callee, if it is given workers."""
        given = list(chain(*arguments.all())) if callee.skipped else []
        self._note_given(callee, given)
        if any(self._leads.is_direct(value) and not self._leads.is_mere_loader(value) for value in given):
            self.require((callee,))

    def record(self, function: Function, arguments: Arguments) -> SkippedCall:
        if function.node not in self._skipped:
            self._skipped[function.node] = SkippedCall(self._vm, function)
        if self._skipped[function.node].add(arguments):
            self._unseen.clear()
        return self._skipped[function.node]

    def is_given_a_maker(self, function: Function, arguments: Arguments) -> bool:
        """Whether it asks the result of a skipped call for a method that starts workers."""
        if not self._makers:
            return False
        behind = set(self._results_in(chain(*arguments.all())))
        asked = attributes_named(*function.site) & self._makers.keys() if behind else ()
        return any(not behind.isdisjoint(self._makers[name]) for name in asked)

    def may_be_a_hazard(self, value: Unknown) -> bool:
        return any(self._skipped[function].makes_a_hazard() for function in self._results_in((value,)))

    def may_hold_own_code(self, value: Unknown) -> bool:
        return any(self._skipped[skip.function].was_given_own_code() for skip in self._with_those_behind((value,)))

    def _note_given(self, owner: Unknown, given: Sequence[Value]) -> None:
        """What a skipped call has made may keep a hazard that it is given. That matters only if it is sent."""
        receivers = owner.skipped if any(is_suspect(value, depth=1) for value in given) else 0
        if (attributes := owner.skipped & ~self._numbers.results) and any(map(self._may_matter_when_kept, given)):
            receivers |= attributes
        if attributes and self._vm.in_test and any(map(_is_local_function, given)):
            self.require((owner,))  # The test's later calls are followed only if they are seen to get the function.
        for function, attribute in self._numbers.members(receivers):
            self._skipped[function].given_a_hazard.add(attribute)

    def _results_in(self, values: Iterable[Value]) -> Iterator[ast.AST]:
        return (skip.function for skip in self._numbers.members(skips_in(values) & self._numbers.results))

    def _may_matter_when_kept(self, value: Value) -> bool:
        if not self._vm.frame.is_needed:
            return False
        if isinstance(value, Unknown):
            return self.may_be_a_hazard(value)
        return isinstance(value.cls if isinstance(value, Instance) else value, Function | Class)

    def _with_those_behind(self, values: Values) -> list[Skip]:
        """What the arguments hide is needed along with the call, or each level of nesting would cost a round."""
        seen = skips_in(values)
        skips = list(self._numbers.members(seen))
        for function, attribute in skips:
            if further := self._skipped[function].behind(attribute) & ~seen:
                skips += self._numbers.members(further)
                seen |= further
        return skips

    def _decide(self, skips: Skips, verdicts: _Verdicts) -> Skips:
        """Those among them that are telling."""
        for function, attribute in self._numbers.members(skips & ~verdicts.asked):
            if not (skip := self._numbers.only(function, attribute)) & verdicts.asked:
                verdicts.asked |= skip
                call = self._skipped[function]
                if self._decide(call.behind(attribute), verdicts) or call.may_give(attribute, verdicts.lacking):
                    verdicts.telling |= skip
        return skips & verdicts.telling


def _is_local_function(value: Value) -> bool:
    """Of the checked file: a library passes its own around all the time."""
    return isinstance(value, Function) and value.module.is_main and is_suspect(value)
