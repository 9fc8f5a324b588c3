"""Following a value forwards through the project, to the places where something is done with it.

It goes through variables, containers, parameters and results, and through attributes by their names. It errs towards
too many places. A rewrite then has to know each of them as harmless.
"""

from __future__ import annotations

import ast
from collections.abc import Container, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from ... import limits
from ...catalog.rewrites import is_known, is_known_method
from ...syntax import FunctionNode
from ..plans import Declined
from .calls import call_given, call_of, callees, callers, class_around, functions_behind, hands_over, open_parameters
from .scopes import Variable
from .syntax import Definition, called_method, closure, defaults, last_name, positional_parameters
from .workspace import Workspace, remembered

_DEEPEST = 4
_ADDS = ("append", "appendleft", "insert", "setdefault")
_MERGES = ("extend", "update")
_PAIRING = ("builtins.enumerate", "builtins.zip")
_TAKE_FUNCTIONS = ("target", "func", "fn", "initializer", "collate_fn")
_TAKE_ARGUMENTS = ("args", "kwargs", "kwds", "initargs")
_Keys = tuple[object, ...]


class Use(NamedTuple):
    node: ast.expr
    keys: _Keys = ()
    """Where the value lies in the node's containers, from the outside in. None is any key."""
    is_part: bool = False
    """The node is an item or attribute of the value."""


def uses(
    workspace: Workspace, starts: Iterable[ast.expr], with_parts: bool = False, within: Container[ast.AST] | None = None
) -> list[Use]:
    """Where the values of these expressions end up, `within` some nodes or anywhere. Raises Declined."""
    ends = []
    counter = count()

    def onward(use: Use) -> Iterator[Use]:
        if next(counter) > limits.FIXED_VALUE_USES:
            raise Declined(
                f"the value may reach more than {limits.FIXED_VALUE_USES:,} places, which is too many to judge"
            )
        for step in _Trace(workspace, use, with_parts).steps():
            if step is use or len(step.keys) > _DEEPEST:
                ends.append(use)
            elif within is None or step.node in within:
                yield step

    closure(map(Use, starts), onward)
    return list(dict.fromkeys(ends))


@remembered
def reads_of(workspace: Workspace, target: ast.AST) -> list[ast.expr]:
    """The expressions that may give what is stored in this variable or attribute."""
    if isinstance(target, ast.Attribute):
        namesakes = same_attributes(workspace, target)
        return [one for one in namesakes if isinstance(one.ctx, ast.Load) or is_updated(workspace, one)]
    meaning = workspace.resolve(target)
    variable = meaning if isinstance(meaning, Variable) else workspace.variable(target)
    through_instances = workspace.attributes(variable.name) if isinstance(variable.scope, ast.ClassDef) else []
    reads = [*workspace.references(variable), *(one for one in through_instances if isinstance(one.ctx, ast.Load))]
    return [*reads, *(one for one in variable.bindings if isinstance(one, ast.Name) and is_updated(workspace, one))]


def is_updated(workspace: Workspace, node: ast.AST) -> bool:
    """`+=` reads its target, and changes a list or an array in place."""
    return isinstance(parent := workspace.parent(node), ast.AugAssign) and parent.target is node


@remembered
def same_attributes(workspace: Workspace, node: ast.Attribute) -> list[ast.Attribute]:
    """Those of the same name, but for the `self.name` of classes that are no kin, and the members of libraries."""
    owner = class_around(workspace, node) if last_name(node.value) == "self" else None
    kin = workspace.family(owner) if owner else []
    return [
        other
        for other in workspace.attributes(node.attr)
        if not workspace.library_name(other)
        and (not kin or last_name(other.value) != "self" or class_around(workspace, other) in kin)
    ]


def is_tested(workspace: Workspace, node: ast.expr) -> bool:
    """Whether all that is asked is if the value is there."""
    match parent := workspace.parent(node):
        case ast.Compare(ops=[ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq()], comparators=[ast.Constant(value=None)]):
            return True
        case ast.UnaryOp(op=ast.Not()):
            return True
        case ast.BoolOp(op=ast.And(), values=[*_, last]) if last is not node:
            return True
    return isinstance(parent, ast.Expr) or getattr(parent, "test", None) is node


def identity_test(workspace: Workspace, starts: Iterable[ast.expr]) -> ast.AST | None:
    """An `is` that could tell these values from copies of them."""
    for node in (use.node for use in uses(workspace, starts) if not use.keys):
        match parent := workspace.parent(node):
            case ast.Compare(ops=[ast.Is() | ast.IsNot()], comparators=[other]) if not isinstance(other, ast.Constant):
                return parent
    return None


class _Trace:
    """One step. Giving the use itself means that it ends here."""

    def __init__(self, workspace: Workspace, use: Use, with_parts: bool) -> None:
        self._workspace = workspace
        self._use = use
        self._with_parts = with_parts

    def steps(self) -> Iterator[Use]:
        use, workspace = self._use, self._workspace
        node, keys = use.node, use.keys
        if call := call_given(workspace, node):
            yield from self._given(call)
            return
        match parent := workspace.parent(node):
            case ast.IfExp() | ast.BoolOp() | ast.Await() if not is_tested(workspace, node):
                yield self._at(parent, keys)
            case ast.Tuple(elts=items) | ast.List(elts=items):
                is_fixed = isinstance(parent, ast.Tuple) and not any(isinstance(one, ast.Starred) for one in items)
                yield self._at(parent, (items.index(node) if is_fixed else None, *keys))
            case ast.Dict(values=values) if node in values:
                key = parent.keys[values.index(node)]
                yield self._at(parent, (_key(key), *keys) if key else keys)
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp() if getattr(parent, "key", None) is not node:
                yield self._at(parent, (None, *keys))
            case ast.Assign(targets=targets):
                yield from (step for target in targets for step in self._stored(target, keys))
            case ast.AnnAssign() | ast.AugAssign() | ast.NamedExpr() if parent.value is node:
                yield from self._stored(parent.target, keys)
                yield from [self._at(parent, keys)] if isinstance(parent, ast.NamedExpr) else ()
            case ast.arguments() if isinstance(function := workspace.parent(parent), FunctionNode):
                names = (name for name, value in defaults(function).items() if value is node)
                yield from self._as_parameters(function, names, keys)
            case ast.Return():
                yield from self._returned(workspace.module_of(node).scopes.scope_of[parent])
            case _:
                yield from self._in_container(parent) if keys else self._whole(parent)

    def _at(self, node: ast.expr, keys: _Keys) -> Use:
        return Use(node, keys, self._use.is_part)

    def _whole(self, parent: ast.AST) -> Iterator[Use]:
        use, workspace = self._use, self._workspace
        yield use
        if not self._with_parts:
            return
        if isinstance(parent, ast.Attribute) and (call := call_of(workspace, parent)):
            for method in callees(workspace, call):
                yield from self._as_parameters(method, positional_parameters(method)[:1], ())
            if parent.attr in ("get", "items", "pop", "setdefault", "values"):
                yield Use(call, is_part=True)
            elif parent.attr == "copy":
                yield Use(call, (None,), is_part=True)
            elif is_known_method(parent.attr, "viewing"):
                yield self._at(call, ())
        elif isinstance(parent, ast.Attribute | ast.Subscript) and parent.value is use.node:
            yield from [Use(parent, is_part=True)] if isinstance(parent.ctx, ast.Load) else ()
        elif isinstance(parent, ast.For | ast.comprehension) and parent.iter is use.node:
            names = (one for one in ast.walk(parent.target) if isinstance(one, ast.Name))
            yield from (Use(read, is_part=True) for name in names for read in reads_of(workspace, name))

    def _in_container(self, parent: ast.AST) -> Iterator[Use]:
        node, keys = self._use.node, self._use.keys
        match parent:
            case ast.Subscript(slice=index) if parent.value is node:
                if isinstance(parent.ctx, ast.Load) and _may_match(_key(index), keys[0]):
                    yield self._at(parent, (None, *keys[1:]) if isinstance(index, ast.Slice) else keys[1:])
            case ast.For(target=target) | ast.comprehension(target=target) if parent.iter is node:
                yield from () if isinstance(keys[0], str) else self._stored(target, keys[1:])
            case ast.BinOp():
                yield self._at(parent, (None, *keys[1:]))
            case ast.Starred():
                yield self._at(parent, keys[1:])
            case ast.Attribute(attr=name) if call := call_of(self._workspace, parent):
                if name in ("get", "pop", "setdefault"):
                    yield from [self._at(call, keys[1:])] if _may_match(_key(*call.args[:1]), keys[0]) else ()
                elif name in ("copy", "items", "values"):
                    outer = {"copy": keys[:1], "items": (None, 1), "values": (None,)}[name]
                    yield self._at(call, (*outer, *keys[1:]))
                elif name not in (*_ADDS, *_MERGES, "keys"):
                    yield self._use
            case _ if not is_tested(self._workspace, node):
                yield self._use

    def _stored(self, target: ast.expr, keys: _Keys) -> Iterator[Use]:
        workspace = self._workspace
        if isinstance(target, ast.Tuple | ast.List):
            for index, item in enumerate(target.elts):
                if keys and _may_match(index, keys[0]):
                    yield from self._stored(item, keys[1:])
                elif not keys and self._with_parts:
                    parts = self._stored(item, ())
                    yield from (part._replace(is_part=True) for part in parts if part is not self._use)
            yield from () if keys else [self._use]
        elif isinstance(target, ast.Subscript):
            yield from self._stored(target.value, (_key(target.slice), *keys))
        elif isinstance(target, ast.Name | ast.Attribute):
            yield from (self._at(read, keys) for read in reads_of(workspace, target))
            yield from [self._use] if _may_be_on_a_class(workspace, target) else ()
        else:
            yield self._use

    def _returned(self, function: ast.AST) -> Iterator[Use]:
        workspace, keys = self._workspace, self._use.keys
        assert isinstance(function, FunctionNode)
        if "property" in map(last_name, function.decorator_list):
            yield from (self._at(read, keys) for read in workspace.attributes(function.name))
        yield from (self._at(call, keys) for call in callers(workspace, function))
        for definition in decorated_by(workspace, function):
            is_plain = len(definition.decorator_list) == 1 and not class_around(workspace, definition)
            names = workspace.references(workspace.variable(definition))
            yield from (self._at(name, keys) for name in names) if is_plain else [self._use]

    def _given(self, call: ast.Call) -> Iterator[Use]:
        use, workspace = self._use, self._workspace
        parent, keys = workspace.parent(use.node), use.keys
        place: object = parent.arg if isinstance(parent, ast.keyword) else None
        if isinstance(parent, ast.Starred) or (isinstance(parent, ast.keyword) and not parent.arg):
            if not keys:  # It is taken apart.
                yield use
                return
            place, keys = keys[0] if isinstance(keys[0], str) else None, keys[1:]
        elif use.node in call.args and not any(isinstance(one, ast.Starred) for one in call.args):
            place = call.args.index(use.node)
        name, method = workspace.library_name(call.func), called_method(call)
        if self._with_parts:
            yield from self._parts_in_result(call, name, keys)
        if hands_over(workspace, call) or name == "functools.partial":
            yield from self._passed_on(call, place, keys)
        elif functions := callees(workspace, call):
            for function in functions:
                yield from self._passed(function, open_parameters(workspace, function, call), place, keys)
        elif fields := self._fields(call, place):
            yield from (self._at(read, keys) for field in fields for read in workspace.attributes(field))
        elif keys and (name in _PAIRING or is_known(name, "repacking")):
            yield self._at(call, (None, None, *keys[1:]) if name in _PAIRING else keys)
        elif name == "builtins.dict" and isinstance(place, str):
            yield self._at(call, (place, *keys))
        elif method not in (*_ADDS, *_MERGES) and not (keys and name == "builtins.len"):
            yield use
        if isinstance(call.func, ast.Attribute) and method in (*_ADDS, *_MERGES) and not name:
            is_merged = method in _MERGES and not isinstance(place, str)
            yield from self._stored(call.func.value, (None, *keys[is_merged:]))

    def _parts_in_result(self, call: ast.Call, name: str, keys: _Keys) -> Iterator[Use]:
        """A library's result may be one of the value's items, a view of it, or a new container of the same items."""
        if is_known(name, "picking"):
            yield Use(call, keys[1:], self._use.is_part or not keys)
        elif not keys and is_known(name, "iterator", "repacking"):
            yield Use(call, (None, None) if name in _PAIRING else (None,), is_part=True)

    def _fields(self, call: ast.Call, place: object) -> list[str]:
        """Where a dataclass or named tuple keeps the argument."""
        classes = [one for one in self._workspace.definitions(call.func) if isinstance(one, ast.ClassDef)]
        bodies = (owner.body for one in classes for owner in self._workspace.ancestry(one)[::-1])
        fields = [last_name(one.target) for body in bodies for one in body if isinstance(one, ast.AnnAssign)]
        return [field for index, field in enumerate(fields) if place in (None, index, field)]

    def _passed_on(self, call: ast.Call, place: object, keys: _Keys) -> Iterator[Use]:
        """The call gives its other arguments to the function among them."""
        workspace = self._workspace
        is_partial = workspace.library_name(call.func) == "functools.partial"
        yield self._at(call, keys if place == 0 else (None, *keys)) if is_partial else self._use
        is_packed = bool(keys) and not is_partial
        if isinstance(place, str) and not is_packed and not is_partial:  # It is the function itself.
            return
        given = (*call.args[:2], *(one.value for one in call.keywords if one.arg in _TAKE_FUNCTIONS))
        others = [one for one in given if one is not self._use.node]
        functions = [function for other in others for function in functions_behind(workspace, other)]
        if place in _TAKE_ARGUMENTS and not functions and not any(map(workspace.library_name, others)):
            yield Use(call)
        for function in functions:
            own = [name for name in positional_parameters(function) if name not in ("self", "cls")]
            where = (keys[0] if is_packed else place) if isinstance(place, str) else None
            yield from self._passed(function, own, where, keys[is_packed:])

    def _passed(self, function: FunctionNode, positional: list[str], place: object, keys: _Keys) -> Iterator[Use]:
        named = [*positional, *(one.arg for one in function.args.kwonlyargs)]
        chosen = [name for index, name in enumerate(positional) if place == index]
        chosen += [name for name in named if place in (None, name)]
        yield from self._as_parameters(function, chosen, keys)
        for rest, kind in (function.args.vararg, int), (function.args.kwarg, str):
            if rest and (place is None or (not chosen and isinstance(place, kind))):
                yield from self._as_parameters(function, [rest.arg], (place if kind is str else None, *keys))

    def _as_parameters(self, function: FunctionNode, names: Iterable[str], keys: _Keys) -> Iterator[Use]:
        variables = self._workspace.module_of(function).scopes.variables
        return (self._at(read, keys) for name in names for read in variables[function, name].reads)


def decorated_by(workspace: Workspace, function: FunctionNode) -> list[Definition]:
    """The definitions that it decorates, by itself or as the result of the function around it."""
    outer = workspace.module_of(function).scopes.scope_of[function]
    names = list(workspace.references(workspace.variable(function)))
    names += callers(workspace, outer) if isinstance(outer, FunctionNode) else []
    parents = ((name, workspace.parent(name)) for name in names)
    return [one for name, one in parents if isinstance(one, Definition) and name in one.decorator_list]


def _may_be_on_a_class(workspace: Workspace, target: ast.Name | ast.Attribute) -> bool:
    """Where a function becomes a method."""
    if isinstance(target, ast.Name):
        return isinstance(workspace.variable(target).scope, ast.ClassDef)
    is_named = bool(workspace.definitions(target.value) or workspace.library_name(target.value))
    return is_named or isinstance(target.value, ast.Call) or last_name(target.value) in ("cls", "__class__")


def _key(node: ast.expr | None = None) -> object:
    return node.value if isinstance(node, ast.Constant) else None


def _may_match(one: object, other: object) -> bool:
    return one is None or other is None or one == other
