"""Giving a module-level function what it used to capture."""

from __future__ import annotations

import ast
import builtins
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...syntax import FunctionNode
from ..plans import Declined, Edit, Replace, kept
from ..tree.calls import CONSTRUCTORS, call_given, call_of, callers, class_around, entry_of, gives_tasks
from ..tree.changes import changes, is_changed_here
from ..tree.effects import given_to, is_immutable, unknown_origin
from ..tree.imports import AddedImports
from ..tree.module import ParsedFile
from ..tree.scopes import Variable
from ..tree.syntax import (
    Comprehension,
    Definition,
    Loop,
    argument,
    called_method,
    closure,
    defaults,
    end,
    find,
    last_name,
    positional_parameters,
    start,
)
from ..tree.uses import identity_test, same_attributes, uses
from ..tree.workspace import Cause, Workspace
from .late_binding import require_settled
from .movable import is_set_above, passed_defaults
from .observers import observers

_LONGEST_CALL = 72
_Function = FunctionNode | ast.Lambda


@dataclass(frozen=True)
class Partial:
    """The function's new parameters, by where they go, and the old ones whose defaults are passed."""

    first: tuple[str, ...] = ()
    last: tuple[str, ...] = ()
    keyword_only: tuple[str, ...] = ()
    defaults: dict[str, ast.expr] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)
    """The code for each new parameter's value."""
    annotations: dict[str, str] = field(default_factory=dict)
    edits: list[Edit] = field(default_factory=list)
    """To the function's body."""

    @classmethod
    def of(cls, cause: Cause, function: _Function, variables: Sequence[Variable]) -> Partial:
        module = cause.module
        values = {variable.name: variable.name for variable in variables}
        annotations = {one.name: annotation_of(module, one, function) for one in variables}
        edits: list[Edit] = []
        if attributes := _steady_attributes(cause, function, variables):
            del values["self"]
            values |= {node.attr: ast.unparse(node) for node in attributes}
            edits += (Replace(node, node.attr) for node in attributes)
        passed = passed_defaults(module, function)
        arguments = function.args
        # A caller's keyword must not be taken for one of these.
        first = tuple(name for name in values if name == "self" or arguments.kwarg or arguments.vararg)
        rest = tuple(name for name in values if name not in first)
        is_last = not arguments.kwonlyargs and defaults(function).keys() <= passed.keys()
        return cls(first, rest if is_last else (), () if is_last else rest, passed, values, annotations, edits)

    def __bool__(self) -> bool:
        return bool(self.values or self.defaults)

    def declared(self, names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name + self.annotations.get(name, "") for name in names)

    def call(self, name: str, imports: AddedImports) -> str:
        keywords = [f"{key}={kept(value)}" for key, value in self.defaults.items()]
        arguments = [name, *(self.values[key] for key in self.first), *keywords]
        arguments += [f"{key}={self.values[key]}" for key in (*self.last, *self.keyword_only)]
        callee = imports.spell("functools.partial")
        if len(", ".join(one for one in arguments if one not in keywords)) + len(callee) <= _LONGEST_CALL:
            return f"{callee}({', '.join(arguments)})"
        return "\n".join([f"{callee}(", *(f"    {one}," for one in arguments), ")"])


def annotation_of(module: ParsedFile, variable: Variable, user: ast.AST) -> str:
    """With its colon, and in quotes unless Python is known to be able to evaluate it at the user's new place."""
    for binding in variable.bindings:
        holder = binding if isinstance(binding, ast.arg) else module.parent[binding]
        is_rest = binding in (getattr(module.parent[binding], rest, None) for rest in ("vararg", "kwarg"))
        if (annotation := getattr(holder, "annotation", None)) and not is_rest:
            is_ready = all(is_set_above(module, module.variable(name), user) for name in find(annotation, ast.Name))
            text = ast.get_source_segment(module.text, annotation) or ""
            is_builtin = isinstance(annotation, ast.Name) and hasattr(builtins, annotation.id)
            # That of a local variable is never evaluated, and so may be `Queue[int]`.
            is_tried = holder is binding or is_builtin or isinstance(annotation, ast.Constant)
            is_plain = is_ready and is_tried and "\n" not in text
            return f": {text if is_plain else repr(ast.unparse(annotation))}"
    return ""


def _steady_attributes(cause: Cause, function: _Function, variables: Sequence[Variable]) -> list[ast.Attribute]:
    """All that the function takes from `self`, if that is only attributes which are set for good by now."""
    module, workspace = cause.module, cause.workspace
    reads = [read for one in variables if one.name == "self" for read in one.reads if module.contains(function, read)]
    attributes = [parent for read in reads if isinstance(parent := module.parent[read], ast.Attribute)]
    names = {node.id for node in find(function, ast.Name)} | {node.arg for node in find(function, ast.arg)}
    method = module.scopes.scope_of[function]
    properties = {node.attr for node in attributes if any(one.decorator_list for one in workspace.methods(node.attr))}

    def is_steady(node: ast.Attribute) -> bool:
        match [one for one in same_attributes(workspace, node) if not isinstance(one.ctx, ast.Load)]:
            case [store] if workspace.module_of(store) is module and node.attr not in (*names, *properties):
                constructor = module.parent[module.statement(store)]
                if getattr(constructor, "name", "") in CONSTRUCTORS and class_around(workspace, node) is not None:
                    if method is constructor:
                        return end(module.statement(store)) < start(function)
                    calls = callers(workspace, method) if isinstance(method, FunctionNode) else []
                    return bool(calls) and not any(class_around(workspace, call) for call in calls)
        return False

    is_all = len(attributes) == len(reads) and all(map(is_steady, attributes))
    is_all = is_all and not any(module.contains(function.args, read) for read in reads)  # A default is not moved.
    return attributes if attributes and is_all and not _may_be_set_by_name(workspace, function) else []


def _may_be_set_by_name(workspace: Workspace, function: _Function) -> bool:
    owner = class_around(workspace, function)
    kin = workspace.family(owner) if owner else []
    calls = (call_of(workspace, node) for name in ("setattr", "vars") for node in workspace.named(name))
    objects = [
        call.args[0] for call in calls if call and call.args and not isinstance(workspace.parent(call), ast.keyword)
    ]
    objects += [node.value for node in workspace.attributes("__dict__")]
    return any(last_name(one) != "self" or class_around(workspace, one) in kin for one in objects)


def require_same_as_partial(
    cause: Cause,
    function: _Function | ast.ClassDef,
    values: Sequence[Variable],
    point: ast.AST,
    names: Sequence[ast.expr],
) -> None:
    """A partial made at `point` must behave as the function does wherever the value of `names` goes."""
    module, workspace = cause.module, cause.workspace
    if not isinstance(function, ast.ClassDef):
        if positional_parameters(function)[:1] in (["self"], ["cls"]):
            raise Declined("it may be used as a method, and a partial does not get `self`")
        _require_defaults_unused(workspace, function, names)
    for observer in observers(workspace, names):
        raise Declined(f"{workspace.cite(observer)} may do more than call it, and a partial has no name or signature")
    calls = filter(None, (call_given(workspace, use.node) for use in uses(workspace, names)))
    is_a_task = any(gives_tasks(workspace, call) for call in calls)
    for variable in values:
        # A global counts as captured only if it is set for good before this code can run.
        if not variable.is_global or module.is_guarded(point):
            require_settled(module, variable, point, names)
        _require_a_copy_will_do(workspace, variable, is_a_task)


def _require_a_copy_will_do(workspace: Workspace, variable: Variable, is_a_task: bool) -> None:
    """A process gets one copy, as it did by the fork. A pool's worker gets a new one with each task."""
    if is_immutable(workspace, variable) or all(isinstance(one, Definition) for one in variable.bindings):
        return
    if test := identity_test(workspace, variable.reads):
        raise Declined(f"a worker would get a copy of `{variable.name}`, and {workspace.cite(test)} could tell")
    changed = changes(workspace, variable.reads)
    read: ast.expr = variable.reads[0]
    if is_a_task and (changed or unknown_origin(workspace, read)):
        raise Declined(
            f"each task would get a new copy of `{variable.name}`, which may change; "
            "give it to the workers with initializer="
        )
    for source in closure([read], lambda node: given_to(workspace, node) if isinstance(node, ast.Name) else ())[1:]:
        other = workspace.resolve(source)
        if isinstance(other, Variable) and other.is_global and any(is_changed_here(workspace, one) for one in changed):
            raise Declined(f"`{variable.name}` is also the global `{other.name}`, and a worker would have two of them")
    is_filled = any(
        isinstance(parent, ast.Subscript)
        or (last_name(parent) or getattr(parent, "arg", "")) in ("fill", "out")
        or (isinstance(parent, ast.Call) and workspace.library_name(parent.func).startswith("numpy."))
        for parent in map(workspace.parent, changed)
    )
    is_shared = all(_is_shared(workspace, value) for value in given_to(workspace, read))
    if is_filled and not is_shared and unknown_origin(workspace, read):
        raise Declined(
            f"`{variable.name}` is written to, and if it is a view of shared memory, a worker would get a copy; "
            "pass the shared object itself"
        )


def _is_shared(workspace: Workspace, value: ast.expr) -> bool:
    """Pickle keeps it shared: a tensor in shared memory, a manager's proxy, or an array of `multiprocessing`."""
    entry = entry_of(workspace, value) if isinstance(value, ast.Call) else None
    return bool(entry and entry.per_process) or called_method(value) in ("share_memory_", "dict", "list")


def _require_defaults_unused(workspace: Workspace, function: _Function, names: Sequence[ast.expr]) -> None:
    """A default that becomes a keyword of the partial can no longer be overridden by position."""
    module = workspace.module_of(function)
    parameters = positional_parameters(function)
    passed = {name: value for name, value in passed_defaults(module, function).items() if name in parameters}
    is_plain = len(passed) == len(function.args.defaults) and not (function.args.vararg or function.args.posonlyargs)
    is_in_loop = any(isinstance(above, Loop | Comprehension) for above in module.ancestors(function))
    for name, value in passed.items():
        # As in `lambda rank=rank: ...`, which nobody is meant to override.
        is_capture = last_name(value) == name or (is_in_loop and isinstance(value, ast.Name | ast.Subscript))
        counts = (_positional_count(workspace, use.node) for use in uses(workspace, names))
        if not is_capture or not is_plain or any(count > parameters.index(name) for count in counts):
            raise Declined(f"the default of `{name}` is worked out anew each time, and callers may override it")


def _positional_count(workspace: Workspace, use: ast.expr) -> float:
    """How many arguments it is seen to get by position."""
    call = call_given(workspace, use) or workspace.parent(use)
    if not isinstance(call, ast.Call):
        return 0
    given = ast.Tuple(call.args, ast.Load()) if call.func is use else argument(call, None, "args", "initargs")
    if given is None:
        return 0
    if isinstance(given, ast.Tuple | ast.List) and not any(find(given, ast.Starred)):
        return len(given.elts)
    return math.inf
