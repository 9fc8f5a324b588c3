"""What is known of what code does. Each answer rests on the catalogue's allow-lists."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from ...catalog.rewrites import is_known, is_known_method
from .calls import assigned_to, bound_to, call_given, call_of, callees, run_by
from .scopes import Variable
from .syntax import Definition, argument, called_method, closure, evaluated, find, is_literal, last_name
from .uses import same_attributes
from .workspace import Workspace

_ACTIVE = (
    *(ast.Assert, ast.AsyncFor, ast.AsyncWith, ast.AugAssign, ast.Await, ast.Delete, ast.For, ast.Global, ast.Import),
    *(ast.ImportFrom, ast.Nonlocal, ast.Raise, ast.While, ast.With, ast.Yield, ast.YieldFrom),
)
_MAKE_PLAIN_DATA = ("pure", "reading", "observing", "drawing", "seeding", "showing")
_PLAIN_ROLES = ("plain", "dataset", "transform", "process")


def is_inert(workspace: Workspace, node: ast.AST) -> bool:
    """Whether running it does nothing but compute values and bind names."""
    decorators: set[ast.AST] = set()
    for part in evaluated(node):
        if isinstance(part, Definition):
            decorators.update(part.decorator_list)
            names = (one.func if isinstance(one, ast.Call) else one for one in part.decorator_list)
            if not all(_only_wraps(workspace, name) for name in names):
                return False
        if isinstance(part, ast.ClassDef) and (part.keywords or unknown_base(workspace, part, "special_base")):
            return False
        if isinstance(part, ast.Call) and part not in decorators and not _is_pure(workspace, part):
            return False
        if isinstance(part, _ACTIVE) or is_store(part):
            return False
    return True


def _only_wraps(workspace: Workspace, decorator: ast.expr) -> bool:
    return is_known(workspace.library_name(decorator), "decorator") or last_name(decorator) in ("setter", "deleter")


def _is_pure(workspace: Workspace, call: ast.Call) -> bool:
    if name := workspace.library_name(call.func):
        return is_known(name, "pure") and set(run_by(workspace, [call])) == set(evaluated(call))
    return _is_a_listed_method(call, "pure") and not callees(workspace, call)


def _is_a_listed_method(call: ast.Call, *kinds: str) -> bool:
    may_move_a_file = called_method(call) == "replace" and len(call.args) == 1  # A string's takes two.
    return is_known_method(called_method(call), *kinds) and not may_move_a_file


def is_store(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)


def unknown_base(workspace: Workspace, node: ast.ClassDef, *kinds: str) -> ast.AST | None:
    """What may run code when the class is defined, or is not of the plain kind or of these."""
    for owner in workspace.ancestry(node):
        has_hook = owner is not node and any(getattr(one, "name", "") == "__init_subclass__" for one in owner.body)
        if has_hook or any(workspace.library_name(one.value) != "abc.ABCMeta" for one in owner.keywords):
            return owner
        for base in (one.value if isinstance(one, ast.Subscript) else one for one in owner.bases):
            entry, definitions = workspace.entry(base), workspace.definitions(base)
            is_own = len(definitions) == 1 and len(workspace.variable(definitions[0]).bindings) == 1
            is_listed = is_known(workspace.library_name(base), "base", *kinds)
            if not (is_own or is_listed or (entry and entry.role in _PLAIN_ROLES)):
                return base
    return None


def library_names(workspace: Workspace, nodes: Iterable[ast.AST]) -> Iterator[tuple[ast.expr, str]]:
    """Each mention of a library's member, in full."""
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute) and not isinstance(workspace.parent(node), ast.Attribute):
            if name := workspace.library_name(node):
                yield node, name


def unknown_in(workspace: Workspace, nodes: list[ast.AST], *kinds: str) -> ast.AST | None:
    """The first call or library name among the nodes that is of none of these kinds. The project's code is no call."""
    types = {part for node in nodes for header in _types_named(node) for part in ast.walk(header)}
    for node, name in library_names(workspace, nodes):
        call = call_of(workspace, node)
        is_a_class = last_name(node)[:1].isupper() and not call_given(workspace, node)  # Nothing here can call it.
        is_constant = not call and (is_a_class or last_name(node).isupper())
        is_seeded = call and call.args and is_known(name, "generator")
        is_listed = is_known(name, *kinds) and not is_known(name, "generator") and not (call and _may_write(call, name))
        if not (is_constant or is_seeded or is_listed or node in types):
            return node
    for call in (node for node in nodes if isinstance(node, ast.Call) and node not in types):
        methods = {"pure", "changing", "reading", "showing"}.intersection(kinds) | {"changing"}
        is_method = _is_a_listed_method(call, *methods) or _is_of_a_known_object(workspace, call)
        is_followed = workspace.definitions(call.func) or (
            called_method(call) and _is_own_method(workspace, call, nodes)
        )
        if not (workspace.library_name(call.func) or is_method or is_followed):
            return call
    return None


def _types_named(node: ast.AST) -> list[ast.expr]:
    """Annotations, bases and decorators, which any import of any module runs."""
    headers = [getattr(node, "annotation", None), getattr(node, "returns", None), getattr(node, "type", None)]
    return list(filter(None, (*headers, *getattr(node, "bases", ()), *getattr(node, "decorator_list", ()))))


def _may_write(call: ast.Call, name: str) -> bool:
    mode = argument(call, 1, "mode") if name.endswith(".open") else None
    return mode is not None and getattr(mode, "value", None) not in ("r", "rb", "rt")


def _is_of_a_known_object(workspace: Workspace, call: ast.Call) -> bool:
    """A method of a string, a seeded generator or `super()`."""
    receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
    receiver = sole_value(workspace, receiver) or receiver
    name = workspace.library_name(receiver.func) if isinstance(receiver, ast.Call) else ""
    is_plain_base = name == "builtins.super" and not callees(workspace, call) and called_method(call) == "__init__"
    return isinstance(receiver, ast.Constant) or is_known(name, "generator") or is_plain_base


def _is_own_method(workspace: Workspace, call: ast.Call, nodes: list[ast.AST]) -> bool:
    methods = callees(workspace, call)
    return bool(methods) and all(method.body[0] in nodes for method in methods)


def sole_value(workspace: Workspace, node: ast.AST | None) -> ast.expr | None:
    """What a variable is assigned, if that is its only binding."""
    variable = workspace.resolve(node) if node else None
    if isinstance(variable, Variable) and len(variable.bindings) == 1:
        match workspace.parent(variable.bindings[0]):
            case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.withitem(context_expr=value):
                return value
    return None


def is_the_command_line(workspace: Workspace, node: ast.AST | None) -> bool:
    return called_method(sole_value(workspace, node)) == "parse_args"


def is_immutable(workspace: Workspace, variable: Variable, asking: tuple[Variable, ...] = ()) -> bool:
    """Whether each of its values is a number, a string or the like."""

    def is_fixed(node: ast.AST | None) -> bool:
        match node:
            case ast.Call(func=callee):
                return is_known(workspace.library_name(callee), "immutable")
            case ast.BinOp(left=one, right=other) | ast.IfExp(body=one, orelse=other):
                return is_fixed(one) and is_fixed(other)
            case ast.Attribute(value=owner):
                return is_the_command_line(workspace, owner)
            case ast.Name() if isinstance(other_variable := workspace.resolve(node), Variable):
                return other_variable in asking or is_immutable(workspace, other_variable, (*asking, variable))
        return node is not None and (is_literal(node) or isinstance(node, ast.JoinedStr))

    statements = map(workspace.parent, variable.bindings)
    return all(isinstance(one, ast.Assign | ast.AnnAssign) and is_fixed(one.value) for one in statements)


def origins(workspace: Workspace, node: ast.expr) -> list[ast.expr]:
    """The expression, and those from which its parts get their values."""
    return closure([node], lambda value: (one for part in ast.walk(value) for one in given_to(workspace, part)))


def given_to(workspace: Workspace, node: ast.AST) -> Iterator[ast.expr]:
    """One step back: what a variable or an attribute of `self` is assigned, or what a call returns."""
    if isinstance(node, ast.Attribute) and last_name(node.value) == "self":
        stores = (one for one in same_attributes(workspace, node) if isinstance(one.ctx, ast.Store))
        yield from (source for store in stores for source in bound_to(workspace, store))
    elif isinstance(node, ast.expr):
        yield from assigned_to(workspace, node)
    for function in callees(workspace, node) if isinstance(node, ast.Call) else ():
        yield from (one.value for one in find(function, ast.Return) if one.value)


def may_be_none(workspace: Workspace, node: ast.expr) -> bool:
    """Whether it is seen to: it is assigned None, or is an option or a setting that has no default."""
    for value in closure([node], lambda one: given_to(workspace, one)):
        defaults: Iterable[ast.expr | None] = [value]
        if isinstance(value, ast.Attribute):
            defaults = _defaults_of_option(workspace, value.attr)
        elif isinstance(value, ast.Call) and last_name(value.func) in ("get", "getenv"):
            defaults = [argument(value, 1, "default")]
        elif isinstance(value, ast.Subscript) and isinstance(table := sole_value(workspace, value.value), ast.Dict):
            items = zip(table.keys, table.values, strict=True)
            defaults = [item for key, item in items if key and ast.dump(key) == ast.dump(value.slice)]
        if any(one is None or (isinstance(one, ast.Constant) and one.value is None) for one in defaults):
            return True
    return False


def _defaults_of_option(workspace: Workspace, name: str) -> Iterator[ast.expr | None]:
    for call in filter(None, (call_of(workspace, method) for method in workspace.attributes("add_argument"))):
        flags = (str(one.value).replace("-", "_") for one in call.args if isinstance(one, ast.Constant))
        is_named = f"__{name}" in flags or getattr(argument(call, None, "dest"), "value", None) == name
        if is_named and not argument(call, None, "required"):
            yield argument(call, None, "default")


def unknown_origin(workspace: Workspace, node: ast.expr) -> ast.AST | None:
    """A call that has a part in the value and is not known to make plain data, of which a copy is as good."""
    nodes = run_by(workspace, origins(workspace, node))
    sentinels = (one for one in nodes if isinstance(one, ast.Call) and last_name(one.func) == "object")
    return unknown_in(workspace, nodes, *_MAKE_PLAIN_DATA) or next(sentinels, None)
