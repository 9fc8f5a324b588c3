"""Functions of the project: defining, decorating and running them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from copy import copy
from functools import partial

from ... import limits
from ...index import bindings
from ...index.questions import attributes_assigned, is_generator
from ...syntax import FunctionNode, defaults, dotted, is_static
from .. import assumptions
from ..facts import Site
from ..state.alternatives import union
from ..state.arguments import Arguments
from ..state.frames import EXITS, DeadEnd, Exit, Frame, Junction
from ..state.machine import Machine, Phase
from ..state.values import ANYTHING, NONE, Class, Function, Instance, Library, Scope, Slots, Unknown, Values
from . import calls, classes, containers, expressions, iteration, statements
from .arguments import bind

PATCH = Library("unittest.mock._patch")


def define(vm: Machine, node: FunctionNode | ast.Lambda) -> Function:
    frame = vm.frame
    name = "<lambda>" if isinstance(node, ast.Lambda) else node.name
    site = vm.site() if frame.is_catalogue else Site(frame.source, node)
    function = Function(site, frame.module, qualified(frame, name), vm.table({}, name))
    vm.note_way_to(site)
    function.node = node
    function.closure = enclosing_scope(frame)
    function.defaults = evaluate_defaults(vm, node)
    function.owner = frame.owner
    function.has_a_receiver = frame.is_class_body and not is_static(node)
    function.private = frame.private
    if not isinstance(node, ast.Lambda) and not frame.is_class_body:
        vm.observer.defined(function)
    return function


def qualified(frame: Frame, name: str) -> str:
    if frame.scope is None or frame.scope.declared.get(name) is ast.Global:
        return name
    if frame.is_class_body:
        return f"{frame.qualname}.{name}"
    return f"{frame.qualname}.<locals>.{name}" if frame.qualname else name


def enclosing_scope(frame: Frame) -> Scope | None:
    """The scope that a definition made here can see, which now outlives the call."""
    frame.is_captured = True
    return frame.scope.parent if frame.scope and frame.is_class_body else frame.scope


def evaluate_defaults(vm: Machine, node: FunctionNode | ast.Lambda) -> dict[str, Values]:
    if not node.args.defaults and not node.args.kw_defaults:
        return {}
    return {name: expressions.evaluate(vm, default) for name, default in defaults(node).items()}


def decorate(vm: Machine, statement: FunctionNode | ast.ClassDef, make: Callable[[], Function | Class]) -> Values:
    decorators = [(node, _decorator(vm, node)) for node in statement.decorator_list]
    defined = make()
    values: Values = (defined,)
    for node, decorator in reversed(decorators):
        vm.frame.node = node
        results = calls.call(vm, decorator, Arguments([values]))
        if any(isinstance(result, Unknown) for result in results):
            # Most decorators call what they wrap, so calls are followed; how the result pickles is anyone's guess.
            for value in values:
                if isinstance(value, Function | Class):
                    value.disguised = True
            results = union(values, tuple(result for result in results if not isinstance(result, Unknown)))
        for result in results:
            if isinstance(result, Function) and result not in values and "<locals>" not in defined.qualname:
                result.decorates = defined
        values = results
    if isinstance(defined, Class):
        defined.stand_ins = values
    return values


def _decorator(vm: Machine, node: ast.expr) -> Values:
    if isinstance(node, ast.Call) and (name := dotted(node.func)).startswith("pytest."):
        # What a test is parametrised with is long to evaluate, and whether it is skipped matters only to a finding.
        if not (name.endswith(".usefixtures") or (vm.is_precise and vm.catalog.entry(name))):
            return ANYTHING
    values = expressions.evaluate(vm, node)
    return ANYTHING if any(map(assumptions.branches.is_run_at_each_call, values)) else values


def call(vm: Machine, function: Function, arguments: Arguments) -> Values:
    if function.wrapped:
        call_wrapped = partial(calls.call, vm, function.wrapped, arguments)
        return call_wrapped() if any(arguments.all()) else classes.once(vm, function, call_wrapped)
    if function.managers:
        return _call_within_managers(vm, function, arguments)
    return _call(vm, function, arguments)


def _call_within_managers(vm: Machine, function: Function, arguments: Arguments) -> Values:
    # Each call gets a generator of its own.
    managers = [each.twin() if each.paused else each for each in function.managers if isinstance(each, Instance)]
    if any(manager.cls == PATCH for manager in managers):  # It may add its mock to the arguments.
        arguments = Arguments(arguments.positional, ANYTHING, arguments.keywords)
    for manager in reversed(managers):
        calls.call_special(vm, manager, "__enter__", Arguments([]))
    result = _call(vm, function, arguments)
    for manager in managers:
        calls.call_special(vm, manager, "__exit__", Arguments([NONE, NONE, NONE]))
    return result


def _call(vm: Machine, function: Function, arguments: Arguments) -> Values:
    if not vm.observer.should_follow(function, arguments):
        return vm.observer.skipped(function, arguments)
    if limit := _limit_in_the_way(vm, function):
        _give_up(vm, function, arguments)
        return vm.hit_limit(limit)
    for values in (*arguments.positional, *arguments.keywords.values()):
        if len(values) > 1 and len(groups := vm.observer.kept_apart(values)) > 1:
            return vm.branch([partial(_call, vm, function, arguments.narrowed(values, group)) for group in groups])
    node = function.node
    variables = bind_parameters(vm, node.args, function.defaults, arguments)
    for name in assumptions.objects.plain_parameters(function.site.source, node):
        variables[name] = tuple(
            v._replace(is_plain=True) if isinstance(v, Unknown) and v.skipped else v for v in variables[name]
        )
    frame = Frame(function.module, function.site, Scope(vm.heap.table(variables), function.closure), vm.frame)
    frame.function, frame.arguments = function, arguments
    frame.qualname = function.qualname
    frame.owner = function.owner
    frame.private = function.private
    vm.observer.entered(frame, arguments)
    if isinstance(node, ast.Lambda) or not is_generator(function.site.source, node):
        result = _run(vm, frame, _result)
        vm.observer.left(frame, result)
        return result
    generator = containers.new(vm, "", "builtins.generator")
    generator.paused = frame
    return (generator,)


def bind_parameters(
    vm: Machine, signature: ast.arguments, defaults: Mapping[str, Values], arguments: Arguments, seen_only: bool = False
) -> Slots:
    parameters, extra, extra_keywords = bind(signature, defaults, arguments, seen_only)
    if signature.vararg:
        parameters[signature.vararg.arg] = containers.new_sequence(vm, "tuple", iteration.Items(extra, arguments.more))
    if signature.kwarg:
        keywords = containers.new(vm, "dict", slots=extra_keywords)
        keywords.is_keywords = True
        parameters[signature.kwarg.arg] = (keywords,)
    return parameters


def resume(vm: Machine, paused: Frame, stops_at_yield: bool = False) -> Values:
    """Run a generator from its start, and give all that it yields."""
    assert paused.function and paused.scope
    caller = vm.frame
    if limit := _limit_in_the_way(vm, paused.function):
        return vm.hit_limit(limit)
    frame = copy(paused)
    frame.scope = Scope(vm.heap.table(dict(paused.scope.table.slots)), paused.scope.parent)
    frame.caller, frame.depth = caller, caller.depth + 1
    frame.stops_at_yield = stops_at_yield
    with vm.knowledge.aside():  # Its caller goes on long before it has come to its end.
        return _run(vm, frame, _yielded)


def _run(vm: Machine, frame: Frame, body: Callable[[Machine, Frame], Values]) -> Values:
    assert frame.caller
    budget, reserve, steps_left = vm.budget, vm.budget.reserve, vm.budget.left
    if frame.is_detour:
        budget.begin_detour(limits.STEPS // limits.DETOURS if vm.imports.under_way else vm.detour_share)
    vm.frame = frame
    try:
        vm.step()
        return vm.observer.run(frame, partial(body, vm, frame))
    finally:
        if budget.reserve != reserve and not vm.imports.under_way:
            vm.detour_steps += steps_left - budget.left
        vm.frame, budget.reserve = frame.caller, reserve


def _result(vm: Machine, frame: Frame) -> Values:
    assert frame.function and frame.scope
    node = frame.function.node
    returns = frame.returns = Junction(vm)
    frame.scope.table.live, frame.yielded, frame.assumed, vm.uncaught = True, [], {}, ""
    try:
        if isinstance(node, ast.Lambda):
            returns.arrive(expressions.evaluate(vm, node.body))
        else:
            statements.execute_block(vm, node.body)
            returns.arrive(NONE)
    except DeadEnd as end:
        if isinstance(end, Exit) and not returns.results:
            raise
        # A call that can only raise is more often abstract, or misjudged, than the end of the program.
        if not returns.results and not vm.strict and vm.uncaught not in EXITS:
            return ANYTHING
    frame.scope.table.live = frame.is_captured
    return returns.meet() or ANYTHING


def _yielded(vm: Machine, frame: Frame) -> Values:
    _result(vm, frame)
    return union(*frame.yielded)


def _give_up(vm: Machine, function: Function, arguments: Arguments) -> None:
    """A call that is past a limit may have been the one to set a worker's global, or to clear a handle."""
    if vm.phase is Phase.WORKER and function.module.attrs.place and not isinstance(function.node, ast.Lambda):
        if vm.budget.is_spent:
            vm.past_the_budget.append(function.site)
        for name in bindings.changed_by(function.site.source, function.node):
            vm.observer.wrote_global(function.module.attrs.place, name, ANYTHING)
    for receiver in arguments.receivers_of(function):
        for name in attributes_assigned(*function.site):
            if isinstance(receiver, Instance) and name in receiver.attrs.slots:
                vm.heap.write(receiver.attrs, name, ANYTHING)
    calls.call_unknown(vm, arguments)


def _limit_in_the_way(vm: Machine, function: Function) -> str:
    if vm.budget.is_spent:
        return f"{'its share of ' if vm.budget.reserve else ''}the limit of {limits.STEPS:,} steps"
    if vm.frame.depth >= limits.CALL_DEPTH:
        return f"the limit of {limits.CALL_DEPTH} nested calls"
    # Functions that all call each other would use up the steps, and leave none for the rest of the entry.
    most = limits.RECURSION if vm.budget.left > limits.STEPS - limits.RECURSING_STEPS else 1
    return (
        f"the limit of {limits.RECURSION} calls of one function at once, or 1 in a long entry"
        if _calls_under_way(vm, function) >= most
        else ""
    )


def _calls_under_way(vm: Machine, function: Function) -> int:
    calls_under_way = 0
    frame: Frame | None = vm.frame
    while frame is not None:
        # Each closure of one `def` counts by itself: a decorator's one wrapper stands for many functions.
        calls_under_way += frame.function is function
        frame = frame.caller
    return calls_under_way


def wrap(vm: Machine, wrapped: Values, like: Function) -> Function:
    """A library's wrapper, which takes the name of the function that it calls."""
    wrapper = copy(like)
    wrapper.site, wrapper.attrs, wrapper.wrapped = vm.site(), vm.table({}, "wrapper"), wrapped
    wrapper.named_after = like.named_after or like
    return wrapper
