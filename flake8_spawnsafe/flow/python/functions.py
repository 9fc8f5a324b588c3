"""Functions of the project: defining, decorating and running them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from copy import copy

from ... import limits
from ...index import bindings
from ...index.questions import attributes_assigned, is_generator
from ...syntax import FunctionNode, dotted
from ..driver import demand
from ..facts import Site
from ..state.frames import DeadEnd, Frame, Junction
from ..state.machine import Machine, Phase
from ..state.values import ANYTHING, NONE, Class, Function, Instance, Scope, Slots, Unknown, Values, union
from . import calls, containers, expressions, iteration, statements
from .arguments import Arguments, bind


def define(vm: Machine, node: FunctionNode | ast.Lambda) -> Function:
    frame = vm.frame
    name = "<lambda>" if isinstance(node, ast.Lambda) else node.name
    site = vm.site() if frame.is_catalogue else Site(frame.source, node)
    function = Function(site, frame.module, qualified(frame, name), vm.table({}, name))
    function.node = node
    function.closure = enclosing_scope(frame)
    function.defaults = evaluate_defaults(vm, node.args)
    function.owner = frame.owner
    function.private = frame.private
    if frame.module is vm.main and not isinstance(node, ast.Lambda) and not frame.is_class_body:
        vm.coverage.defined.append(function)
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


def evaluate_defaults(vm: Machine, signature: ast.arguments) -> dict[str, Values]:
    if not signature.defaults and not signature.kw_defaults:
        return {}
    positional = zip(reversed(signature.posonlyargs + signature.args), reversed(signature.defaults), strict=False)
    pairs = (*positional, *zip(signature.kwonlyargs, signature.kw_defaults, strict=True))
    return {parameter.arg: expressions.evaluate(vm, default) for parameter, default in pairs if default}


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
                result.is_wrapper = True
        values = results
    return values


def _decorator(vm: Machine, node: ast.expr) -> Values:
    """What a test is parametrised with is long to evaluate, and goes nowhere that can be followed."""
    is_mark = isinstance(node, ast.Call) and dotted(node.func).startswith("pytest.")
    return ANYTHING if is_mark else expressions.evaluate(vm, node)


def call(vm: Machine, function: Function, arguments: Arguments) -> Values:
    if function.wrapped:
        return calls.call(vm, function.wrapped, arguments)
    caller = vm.frame
    if not demand.follows(vm, function, arguments):
        return demand.skip(vm, function, arguments)
    is_worn_out = vm.demand.fruitless_calls[function.node] >= limits.FRUITLESS_OWN_CALLS and not vm.strict
    if is_worn_out or _is_past_limits(vm, function):
        return _give_up(vm, function, arguments)
    node = function.node
    vm.coverage.reached[node] = None
    variables = bind_parameters(vm, node.args, function.defaults, arguments)
    frame = Frame(function.module, function.site, Scope(vm.heap.table(variables), function.closure), caller)
    frame.function = function
    frame.is_needed = node in vm.demand.needed or (caller.is_needed and function.module is not vm.main)
    frame.qualname = function.qualname
    frame.owner = function.owner
    frame.private = function.private
    if isinstance(node, ast.Lambda) or not is_generator(function.site.source, node):
        events = vm.traffic.events
        result = _run(vm, frame)
        vm.demand.fruitless_calls[node] += vm.traffic.events == events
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
        parameters[signature.kwarg.arg] = keywords.arguments["keywords"] = (keywords,)
    return parameters


def resume(vm: Machine, paused: Frame, stops_at_yield: bool = False) -> Values:
    """Run a generator from its start, and give all that it yields."""
    assert paused.function and paused.scope
    caller = vm.frame
    if _is_past_limits(vm, paused.function):
        return ANYTHING
    frame = copy(paused)
    frame.scope = Scope(vm.heap.table(dict(paused.scope.table.slots)), paused.scope.parent)
    frame.caller, frame.depth, frame.deadline = caller, caller.depth + 1, caller.deadline
    frame.yielded, frame.stops_at_yield = [], stops_at_yield
    _run(vm, frame)
    return union(*frame.yielded)


def _run(vm: Machine, frame: Frame) -> Values:
    assert frame.function and frame.scope and frame.caller
    node = frame.function.node
    if frame.module is not vm.main:
        is_spent = vm.steps - vm.own_steps > (limits.IMPORTED_TEST_STEPS if vm.in_test else limits.IMPORTED_STEPS)
        allowance = limits.SPENT_CALL_STEPS if is_spent else limits.CALL_STEPS
        frame.deadline = vm.steps + min(allowance, (frame.deadline - vm.steps) / 2)
    vm.frame = frame
    try:
        vm.step()
        returns = frame.returns = Junction(vm)
        try:
            if isinstance(node, ast.Lambda):
                returns.arrive(expressions.evaluate(vm, node.body))
            else:
                statements.execute_block(vm, node.body)
                returns.arrive(NONE)
        except DeadEnd:
            # A call that can only raise is more often abstract, or misjudged, than the end of the program.
            if not returns.results and not vm.strict and vm.escaped != "SystemExit":
                return ANYTHING
        frame.scope.table.live = frame.is_captured
        return returns.meet() or ANYTHING
    finally:
        vm.frame = frame.caller


def _give_up(vm: Machine, function: Function, arguments: Arguments) -> Values:
    """A call that is past a limit may have been the one to set a worker's global, or to clear a handle."""
    if vm.phase is Phase.WORKER and not isinstance(function.node, ast.Lambda):
        for name in bindings.changed_by(function.site.source, function.node):
            vm.note_write(function.module.attrs.place, name, ANYTHING)
    for receiver in arguments.get(0) if function.owner else ():
        for name in attributes_assigned(*function.site):
            if isinstance(receiver, Instance) and name in receiver.attrs.slots:
                vm.heap.write(receiver.attrs, name, ANYTHING)
    return calls.call_unknown(vm, arguments)


def _is_past_limits(vm: Machine, function: Function) -> bool:
    return vm.frame.depth >= limits.CALL_DEPTH or vm.steps > vm.frame.deadline or _recurses(vm, function)


def _recurses(vm: Machine, function: Function) -> bool:
    calls_under_way = 0
    frame: Frame | None = vm.frame
    while frame is not None:
        # Each closure of one `def` counts by itself: a decorator's one wrapper stands for many functions.
        calls_under_way += frame.function is function
        frame = frame.caller
    return calls_under_way >= limits.RECURSION


def wrap(vm: Machine, wrapped: Values, like: Function) -> Function:
    """A library's wrapper, which takes the name of the function that it calls."""
    wrapper = copy(like)
    wrapper.site, wrapper.attrs, wrapper.wrapped = vm.site(), vm.table({}, "wrapper"), wrapped
    wrapper.named_after = like.named_after or like
    return wrapper
