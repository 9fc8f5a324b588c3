"""Which top-level statements of a module bind or change each name."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..project.sources import Source
from ..syntax import (
    FunctionNode,
    assignment_of,
    dotted,
    find,
    head,
    last_name,
    statements_in,
    targets_in,
    targets_of,
    tests_module_name,
)
from .outliving import EMPTYING_METHODS, FILLING_METHODS
from .questions import is_generator, per_node

_CHANGING_METHODS = FILLING_METHODS | EMPTYING_METHODS


@per_node
def binders(source: Source, tree: ast.Module) -> dict[str, list[int]]:
    functions = {node.name: node for node in tree.body if isinstance(node, FunctionNode)}
    index: dict[str, list[int]] = {}
    for position, statement in enumerate(tree.body):
        if tests_module_name(statement) and not statement.orelse:
            continue
        names: set[str] = set()
        for inner in statements_in([statement]):
            names.update(_bound_by(inner))
            for callee in _called_by(inner):
                names.update(changed_by(source, functions[callee]) if callee in functions else ())
        for name in names:
            index.setdefault(name, []).append(position)
    return index


def bound_in(statement: ast.stmt) -> set[str]:
    return {name for inner in statements_in([statement]) for name in _bound_by(inner)}


def _bound_by(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        yield from (alias.asname or alias.name.partition(".")[0] for alias in statement.names)
    elif isinstance(statement, FunctionNode | ast.ClassDef):
        yield statement.name
    elif isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
        if isinstance(call.func, ast.Attribute):
            yield head(call)
        elif call.args and head(call) != "print":
            yield head(call.args[0])
    yield from map(head, targets_of(statement))


def _called_by(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.Expr | ast.Assign | ast.AnnAssign) and isinstance(statement.value, ast.Call):
        yield head(statement.value)


@per_node
def changed_by(_source: Source, function: FunctionNode) -> set[str]:
    """The globals that a call may set, or whose objects it may change."""
    names = set()
    for statement in statements_in(function.body):
        if isinstance(statement, ast.Global):
            names.update(statement.names)
        elif isinstance(statement, ast.Expr):
            names.update(_bound_by(statement))
        names.update(head(target) for target in targets_of(statement) if not isinstance(target, ast.Name))
    return names


@per_node
def sets_globals(source: Source, function: ast.stmt | ast.expr) -> bool:
    """Whether the function's own statements assign to, or fill, something that outlives it and its arguments."""
    if not isinstance(function, FunctionNode):
        return False
    outline = source.outline
    local = {parameter.arg for parameter in (*function.args.args, *function.args.kwonlyargs)}
    aliases: set[str] = set()

    def is_global(name: str) -> bool:
        return name not in local and (name in outline.definitions or name in outline.imports)

    for statement in statements_in(function.body):
        if isinstance(statement, ast.Global):
            return True
        targets = [target.id for target in targets_of(statement) if isinstance(target, ast.Name)]
        (aliases if is_global(_looked_up_by(statement)) else local).update(targets)
        for name in (*_filled_by(statement), *_given_to_be_filled(source, statement)):
            if name in ("cls", "type", "globals") or name in aliases or is_global(name):
                return True
    return False


def _looked_up_by(statement: ast.stmt) -> str:
    """The first name of `options = settings.OPTIONS`, or of `options = get_options()`."""
    match assignment_of(statement):
        case _, ast.Call(getter, [], []) if last_name(getter).islower():
            return dotted(getter) and head(getter)
        case _, ast.Name() | ast.Attribute() | ast.Subscript() as value:
            return head(value)
    return ""


@per_node
def procedures_called(source: Source, function: ast.stmt | ast.expr) -> list[ast.stmt]:
    """The functions of its file and methods of its class that it calls in statements of their own."""
    statements = statements_in(function.body) if isinstance(function, FunctionNode) else ()
    functions = [callee for statement in statements for callee, _ in _own_callees(source, statement)]
    names = names_called_for_effect(function)
    classes = (each for each in (source.tree.body if source.tree else ()) if isinstance(each, ast.ClassDef))
    siblings = (member for cls in classes if function in cls.body for member in cls.body)
    return [*functions, *(each for each in siblings if f"self.{getattr(each, 'name', '')}" in names)]


def names_called_for_effect(function: ast.stmt | ast.expr) -> list[str]:
    statements = statements_in(function.body) if isinstance(function, FunctionNode) else ()
    results = (statement.value for statement in statements if isinstance(statement, ast.Expr))
    return [dotted(call.func) for call in results if isinstance(call, ast.Call)]


@per_node
def methods_called_on_globals(source: Source, function: ast.stmt | ast.expr) -> set[str]:
    """In statements of their own, and so for what they do to a variable of its module."""
    methods = set()
    for statement in statements_in(function.body) if isinstance(function, FunctionNode) else ():
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method))) if name in source.outline.definitions:
                methods.add(method)
    return methods


@per_node
def filled_parameters(_source: Source, function: ast.stmt | ast.expr) -> list[int]:
    """The positions of those that its own statements store into."""
    if not isinstance(function, FunctionNode):
        return []
    filled = {name for statement in statements_in(function.body) for name in _filled_by(statement)}
    parameters = (*function.args.posonlyargs, *function.args.args)
    return [position for position, parameter in enumerate(parameters) if parameter.arg in filled]


@per_node
def filled_attributes(_source: Source, method: ast.stmt | ast.expr) -> set[str]:
    """Those of `self` whose containers its own statements store into."""
    statements = statements_in(method.body) if isinstance(method, FunctionNode) else ()
    changed = (each for statement in statements for each in _changed_by(statement))
    return {part.attr for each in changed for part in find(each, ast.Attribute) if dotted(part.value) == "self"}


def _given_to_be_filled(source: Source, statement: ast.stmt) -> Iterator[str]:
    """The variables that it passes to a function of the same file which stores into them."""
    for callee, given in _own_callees(source, statement):
        yield from (head(given[position]) for position in filled_parameters(source, callee) if position < len(given))


def _own_callees(source: Source, statement: ast.stmt) -> Iterator[tuple[FunctionNode, list[ast.expr]]]:
    """The functions of the same file that a call which is a statement may mean, each with the arguments."""
    match statement:
        case ast.Expr(ast.Call(ast.Name(callee), given)) if callee in source.outline.definitions and source.tree:
            found = (source.tree.body[index] for index in binders(source, source.tree).get(callee, ()))
            yield from ((each, given) for each in found if isinstance(each, FunctionNode))


def _filled_by(statement: ast.stmt) -> Iterator[str]:
    """The variables whose objects it stores into."""
    return map(head, _changed_by(statement))


def _changed_by(statement: ast.stmt) -> Iterator[ast.expr]:
    """The objects that it stores into."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(owner, method))) if method in _CHANGING_METHODS:
            yield owner
        case ast.Return(ast.Call(ast.Attribute(owner, "setdefault"))):
            yield owner
        case ast.Expr(ast.Call(callee, [owner, *_])) if last_name(callee) == "setattr":
            yield owner
        case ast.Assign() | ast.AugAssign() | ast.AnnAssign() | ast.Delete():
            yield from (each.value for each in targets_of(statement) if isinstance(each, ast.Attribute | ast.Subscript))


@per_node
def returns_a_value(_source: Source, function: ast.stmt | ast.expr) -> bool:
    if not isinstance(function, FunctionNode):
        return True
    return any(isinstance(statement, ast.Return) and statement.value for statement in statements_in(function.body))


@per_node
def returns_itself(source: Source, method: ast.stmt | ast.expr) -> bool:
    """Whether each of its paths ends in `return self`."""
    if not isinstance(method, FunctionNode) or not isinstance(method.body[-1], ast.Return):
        return False
    statements = list(statements_in(method.body))
    results = {dotted(each.value) if each.value else "" for each in statements if isinstance(each, ast.Return)}
    is_rebound = any(dotted(target) == "self" for target in targets_in(method.body))
    return results == {"self"} and not is_rebound and not is_generator(source, method)


@per_node
def only_reads(_source: Source, function: ast.stmt | ast.expr) -> bool:
    """Whether it just returns a variable or an attribute, or a test of one, which costs less to run than to skip."""
    *others, last = function.body if isinstance(function, FunctionNode) else [None]
    is_documented = all(isinstance(other, ast.Expr) and isinstance(other.value, ast.Constant) for other in others)
    return is_documented and isinstance(last, ast.Return) and last.value is not None and _is_a_look(last.value)


def is_short(function: ast.AST) -> bool:
    """Such a function costs less to run than to study, and often decides which way its caller goes."""
    body = function.body if isinstance(function, FunctionNode) else None
    return body is None or (len(body) <= 2 and isinstance(body[-1], ast.Return))


def _is_a_look(node: ast.expr) -> bool:
    match node:
        case ast.Compare(part, _, [ast.Constant()]) | ast.UnaryOp(_, part) | ast.Call(ast.Name("bool"), [part]):
            return _is_a_look(part)
        case ast.BoolOp(_, parts):
            return all(map(_is_a_look, parts))
    return bool(dotted(node))


def fills_what_it_reads(code: ast.AST, statement: ast.AST) -> bool:
    """Whether the code stores into the item that the statement takes from a container, there or through a variable."""
    match statement:
        case ast.Expr(ast.Subscript() | ast.Call(ast.Attribute(ast.Subscript()))) | ast.AugAssign():
            return True
        case ast.Assign() | ast.AnnAssign():
            changes = (each for each in find(code, ast.stmt) if isinstance(each, ast.Expr) or any(_filled_by(each)))
            changed = {name for each in changes for name in _bound_by(each)}
            return not changed.isdisjoint(map(head, targets_of(statement)))
    return False
