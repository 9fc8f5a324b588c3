"""Giving a module-level function what it used to capture."""

from __future__ import annotations

import ast
import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..plans import Declined, kept
from ..tree.imports import AddedImports
from ..tree.module import ParsedFile
from ..tree.scopes import Variable
from ..tree.syntax import Comprehension, Function, Loop, argument, defaults, find, last_name, positional_parameters
from ..tree.workspace import Cause
from .late_binding import require_settled
from .movable import passed_defaults

_OF_FUNCTIONS_ONLY = {"__name__", "__qualname__", "__code__", "__defaults__", "__get__"}
_TESTS_FOR_FUNCTIONS = r"\b(isfunction|FunctionType|LambdaType|getargspec|getfullargspec|signature)\b"
_LONGEST_CALL = 72


@dataclass(frozen=True)
class Partial:
    """The function's new parameters, by where they go, and the old ones whose defaults are passed."""

    first: tuple[str, ...]
    last: tuple[str, ...]
    keyword_only: tuple[str, ...]
    defaults: dict[str, ast.expr]

    @classmethod
    def of(cls, module: ParsedFile, function: Function | ast.Lambda, values: Sequence[Variable]) -> Partial:
        names = tuple(variable.name for variable in values)
        passed = passed_defaults(module, function)
        arguments = function.args
        if arguments.kwarg or arguments.vararg:  # A caller's keyword must not be taken for one of these.
            return cls(names, (), (), passed)
        first = tuple(name for name in names if name == "self")
        rest = tuple(name for name in names if name != "self")
        if arguments.kwonlyargs or (defaults(function).keys() - passed.keys()):
            return cls(first, (), rest, passed)
        return cls(first, rest, (), passed)

    def __bool__(self) -> bool:
        return bool(self.first or self.last or self.keyword_only or self.defaults)

    def call(self, name: str, imports: AddedImports) -> str:
        keywords = [f"{key}={kept(value)}" for key, value in self.defaults.items()]
        arguments = [name, *self.first, *keywords, *(f"{key}={key}" for key in (*self.last, *self.keyword_only))]
        callee = imports.spell("functools.partial")
        if len(", ".join(one for one in arguments if one not in keywords)) + len(callee) <= _LONGEST_CALL:
            return f"{callee}({', '.join(arguments)})"
        return "\n".join([f"{callee}(", *(f"    {one}," for one in arguments), ")"])


def require_same_as_partial(
    site: Cause, function: Function | ast.Lambda, values: Sequence[Variable], point: ast.AST, uses: Sequence[ast.expr]
) -> None:
    """A partial made at `point` must behave as the function does at each of its `uses`."""
    module = site.module
    if positional_parameters(function)[:1] in (["self"], ["cls"]) or any(_becomes_method(module, use) for use in uses):
        raise Declined("it may be used as a method, and a partial does not get `self`")
    if is_inspected(site):
        raise Declined("the program looks at its functions' names or signatures, which a partial lacks")
    _require_defaults_unused(module, function, uses)
    for variable in values:
        if variable.is_global and not module.is_guarded(point):
            continue  # It counts as captured only if it is set for good before this code can run.
        require_settled(module, variable, point, uses)


def is_inspected(site: Cause) -> bool:
    attributes = (attribute for module in site.involved for attribute in find(module.tree, ast.Attribute))
    owners = (attribute.value for attribute in attributes if attribute.attr in _OF_FUNCTIONS_ONLY)
    return site.mentions(_TESTS_FOR_FUNCTIONS) or not all(map(_is_class, owners))


def _is_class(node: ast.expr) -> bool:
    name = last_name(node.func if isinstance(node, ast.Call) else node)
    return name in ("cls", "__class__", "type") or name[:1].isupper()


def _becomes_method(module: ParsedFile, use: ast.expr) -> bool:
    parent = module.parent[use]
    if isinstance(parent, ast.Call):
        return last_name(parent.func) in ("setattr", "property", "classmethod")
    if not isinstance(parent, ast.Assign):
        return False
    on_class = any(isinstance(target, ast.Attribute) and _is_class(target.value) for target in parent.targets)
    return on_class or isinstance(module.scopes.scope_of[parent], ast.ClassDef)


def _require_defaults_unused(module: ParsedFile, function: Function | ast.Lambda, uses: Sequence[ast.expr]) -> None:
    """A default that becomes a keyword of the partial can no longer be overridden by position."""
    parameters = positional_parameters(function)
    passed = {name: value for name, value in passed_defaults(module, function).items() if name in parameters}
    is_plain = len(passed) == len(function.args.defaults) and not (function.args.vararg or function.args.posonlyargs)
    is_in_loop = any(isinstance(above, Loop | Comprehension) for above in module.ancestors(function))
    for name, value in passed.items():
        # As in `lambda rank=rank: ...`, which nobody is meant to override.
        is_capture = last_name(value) == name or (is_in_loop and isinstance(value, ast.Name | ast.Subscript))
        is_overridden = any(_positional_count(module, use) > parameters.index(name) for use in uses)
        if not is_capture or not is_plain or is_overridden:
            raise Declined(f"the default of `{name}` is worked out anew each time, and callers may override it")


def _positional_count(module: ParsedFile, use: ast.expr) -> float:
    """How many arguments it is seen to get by position."""
    parent = module.parent[use]
    call = module.parent[parent] if isinstance(parent, ast.keyword) else parent
    if not isinstance(call, ast.Call):
        return 0
    given = ast.Tuple(call.args, ast.Load()) if call.func is use else argument(call, None, "args", "initargs")
    if given is None:
        return 0
    if isinstance(given, ast.Tuple | ast.List) and not any(find(given, ast.Starred)):
        return len(given.elts)
    return math.inf
