"""Which of the project's code a call runs, and which calls give work to another process."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from functools import cache

from ...catalog import Catalog
from ...catalog.rewrites import is_known_method
from ...catalog.schema import Entry
from ...syntax import FunctionNode
from .scopes import Variable
from .syntax import (
    Comprehension,
    Loop,
    argument,
    called_method,
    closure,
    defaults,
    evaluated,
    last_name,
    positional_parameters,
)
from .workspace import Workspace, remembered

CONSTRUCTORS = ("__new__", "__init__", "__post_init__")
_POOLS = ("multiprocessing.Pool", "concurrent.futures.ProcessPoolExecutor")
_PROCESS = "multiprocessing.Process"


def callees(workspace: Workspace, call: ast.Call) -> list[FunctionNode]:
    return _functions_named(workspace, call.func)


@remembered
def _functions_named(workspace: Workspace, callee: ast.expr) -> list[FunctionNode]:
    """A method goes by its name alone, unless it is called on `self`, `super()` or a class."""
    functions: list[FunctionNode] = []
    for definition in workspace.definitions(callee):
        if isinstance(definition, ast.ClassDef):
            functions += _found_in(workspace.ancestry(definition), "__init__")[:1]
        else:
            functions.append(definition)
    if functions or not isinstance(callee, ast.Attribute) or workspace.library_name(callee):
        return functions
    receiver, name = callee.value, callee.attr
    owner = class_around(workspace, receiver)
    if owner and last_name(receiver) in ("self", "cls"):
        return _found_in(workspace.family(owner), name)
    if owner and isinstance(receiver, ast.Call) and last_name(receiver.func) == "super":
        return _found_in(workspace.ancestry(owner)[1:], name)[:1]
    if classes := [one for one in workspace.definitions(receiver) if isinstance(one, ast.ClassDef)]:
        return _found_in(workspace.ancestry(classes[0]), name)[:1]
    return workspace.methods(name)


@remembered
def callers(workspace: Workspace, function: FunctionNode) -> list[ast.Call]:
    owner = workspace.parent(function)
    if not isinstance(owner, ast.ClassDef):
        names = list(workspace.references(workspace.variable(function)))
    else:
        names = list(workspace.attributes(function.name))
        for relative in workspace.family(owner) if function.name == "__init__" else ():
            names += workspace.references(workspace.variable(relative))
    calls = filter(None, (call_of(workspace, name) for name in names))
    return [call for call in calls if function in callees(workspace, call)]


def may_repeat(workspace: Workspace, node: ast.AST, asking: tuple[ast.AST, ...] = ()) -> bool:
    """Whether the project may run it more than once."""
    for above in workspace.module_of(node).ancestors(node):
        if isinstance(above, Loop | Comprehension | ast.Lambda) or above in asking:
            return True
        if isinstance(above, FunctionNode):
            is_method = isinstance(workspace.parent(above), ast.ClassDef)
            mentions = callers(workspace, above) if is_method else workspace.references(workspace.variable(above))
            return len(mentions) > 1 or any(may_repeat(workspace, one, (*asking, above)) for one in mentions)
    return False


def bound_to(workspace: Workspace, binding: ast.AST) -> Iterator[ast.expr]:
    """The expressions from which a parameter or the target of a statement gets its value."""
    module = workspace.module_of(binding)
    if isinstance(binding, ast.arg) and isinstance(function := module.scopes.scope_of[binding], FunctionNode):
        yield from filter(None, [defaults(function).get(binding.arg)])
        for call in callers(workspace, function):
            names = open_parameters(workspace, function, call)
            position = names.index(binding.arg) if binding.arg in names else None
            yield from filter(None, [argument(call, position, binding.arg)])
    elif isinstance(binding, ast.expr):
        holder = next(
            one for one in module.ancestors(binding) if not isinstance(one, ast.Tuple | ast.List | ast.Starred)
        )
        yield from filter(None, (getattr(holder, field, None) for field in ("value", "iter", "context_expr")))


def assigned_to(workspace: Workspace, node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(meaning := workspace.resolve(node), Variable):
        yield from (source for binding in meaning.bindings for source in bound_to(workspace, binding))


@remembered
def functions_behind(workspace: Workspace, node: ast.expr) -> list[FunctionNode]:
    """Those that the expression may give, also by way of variables, parameters and containers."""

    def sources(value: ast.expr) -> Iterator[ast.expr]:
        yield from assigned_to(workspace, value)
        if isinstance(value, ast.Subscript | ast.Dict | ast.List | ast.Tuple | ast.IfExp | ast.BoolOp):
            yield from (part for part in ast.iter_child_nodes(value) if isinstance(part, ast.expr))

    return [function for value in closure([node], sources) for function in _functions_named(workspace, value)]


def call_of(workspace: Workspace, callee: ast.AST) -> ast.Call | None:
    parent = workspace.parent(callee)
    return parent if isinstance(parent, ast.Call) and parent.func is callee else None


def call_given(workspace: Workspace, argument: ast.AST) -> ast.Call | None:
    parent = workspace.parent(argument)
    call = workspace.parent(parent) if isinstance(parent, ast.keyword | ast.Starred) else parent
    return call if isinstance(call, ast.Call) and call.func is not argument else None


def open_parameters(workspace: Workspace, function: FunctionNode, call: ast.Call) -> list[str]:
    """Those that the call's positional arguments fill."""
    decorators = set(map(last_name, function.decorator_list))
    is_method = isinstance(workspace.parent(function), ast.ClassDef) and "staticmethod" not in decorators
    is_on_class = isinstance(call.func, ast.Attribute) and bool(workspace.definitions(call.func.value))
    is_bound = is_method and ("classmethod" in decorators or not is_on_class)
    return positional_parameters(function)[is_bound:]


@remembered
def class_around(workspace: Workspace, node: ast.AST) -> ast.ClassDef | None:
    return next((one for one in workspace.module_of(node).ancestors(node) if isinstance(one, ast.ClassDef)), None)


def _found_in(classes: Iterable[ast.ClassDef], name: str) -> list[FunctionNode]:
    return [one for owner in classes for one in owner.body if isinstance(one, FunctionNode) and one.name == name]


@remembered
def entry_of(workspace: Workspace, call: ast.Call) -> Entry | None:
    """Also for `context.Pool()`, and for a constructor that the project's class inherits."""
    if entry := workspace.entry(call.func):
        return entry
    if (name := f"multiprocessing.{called_method(call)}") in (*_POOLS, _PROCESS):
        return _bundled().entry(name)
    is_base_call = called_method(call) == "__init__"
    owners = [class_around(workspace, call)] if is_base_call else workspace.definitions(call.func)
    classes = (one for owner in owners if isinstance(owner, ast.ClassDef) for one in workspace.ancestry(owner))
    entries = (workspace.entry(base) for one in classes for base in one.bases)
    return None if callees(workspace, call) else next(filter(None, entries), None)


def gives_tasks(workspace: Workspace, call: ast.Call) -> bool:
    """Whether the call pickles its arguments under fork too, and anew for each task."""
    entry = entry_of(workspace, call)
    return bool(entry.tasks) if entry else called_method(call) in _task_methods()


def hands_over(workspace: Workspace, call: ast.Call | None) -> bool:
    entry = call and entry_of(workspace, call)
    return bool(call and ((entry and entry.workers) or gives_tasks(workspace, call)))


@cache
def _bundled() -> Catalog:
    return Catalog()


@cache
def _task_methods() -> frozenset[str]:
    pools = filter(None, map(_bundled().entry, _POOLS))
    return frozenset(name for pool in pools for name, method in pool.methods.items() if method.tasks) | {
        "run_in_executor"
    }


def run_by(workspace: Workspace, roots: Iterable[ast.AST]) -> list[ast.AST]:
    """The nodes that may run in this process when these do, in any of the project's files."""
    return list(
        dict.fromkeys(
            node
            for root in closure(roots, lambda root: _bodies_run(workspace, root))
            for node in _evaluated(workspace, root)
        )
    )


@remembered
def _evaluated(_workspace: Workspace, root: ast.AST) -> list[ast.AST]:
    return list(evaluated(root))


@remembered
def _bodies_run(workspace: Workspace, root: ast.AST) -> list[ast.AST]:
    functions: list[FunctionNode | ast.Lambda] = []
    for node in _evaluated(workspace, root):
        if isinstance(node, ast.Call) and is_known_method(called_method(node), "pure", "changing", "showing"):
            functions += _found_in(_classes_of_receiver(workspace, node), called_method(node))
        elif isinstance(node, ast.Call) and not gives_tasks(workspace, node):
            functions += _called_by(workspace, node)
        if isinstance(node, ast.Name | ast.Attribute | ast.Lambda):
            named = [node] if isinstance(node, ast.Lambda) else workspace.definitions(node)
            for one in named if named and _may_be_called_here(workspace, node) else ():
                functions += _methods_run(workspace, one) if isinstance(one, ast.ClassDef) else [one]
    return [part for one in functions for part in (one.body if isinstance(one.body, list) else [one.body])]


def _classes_of_receiver(workspace: Workspace, call: ast.Call) -> list[ast.ClassDef]:
    """The project's classes of which the method's object is seen to be made."""
    assert isinstance(call.func, ast.Attribute)
    values = closure([call.func.value], lambda value: assigned_to(workspace, value))
    makers = (one.func for one in values if isinstance(one, ast.Call))
    classes = [one for maker in makers for one in workspace.definitions(maker) if isinstance(one, ast.ClassDef)]
    if last_name(call.func.value) == "self":
        classes += filter(None, [class_around(workspace, call)])
    return [base for one in classes for base in workspace.ancestry(one)]


def _called_by(workspace: Workspace, call: ast.Call) -> list[FunctionNode]:
    """A function that was passed as an argument has been counted there."""
    variable = workspace.resolve(call.func)
    is_passed = isinstance(variable, Variable) and isinstance(variable.bindings[0], ast.arg)
    return callees(workspace, call) if called_method(call) or is_passed else functions_behind(workspace, call.func)


def _may_be_called_here(workspace: Workspace, node: ast.expr) -> bool:
    call = call_given(workspace, node)
    is_decorator = node in getattr(workspace.parent(node), "decorator_list", ())
    return bool(is_decorator or call_of(workspace, node) or (call and not hands_over(workspace, call)))


def _methods_run(workspace: Workspace, node: ast.ClassDef) -> list[FunctionNode]:
    """The constructors, and methods with names so common that a call of one does not count as a call of these."""
    methods = (one for owner in workspace.ancestry(node) for one in owner.body if isinstance(one, FunctionNode))
    return [
        one for one in methods if one.name in CONSTRUCTORS or is_known_method(one.name, "pure", "changing", "showing")
    ]
