"""A lambda becomes a module-level function, with `functools.partial` for what it captures."""

from __future__ import annotations

import ast
import copy

from ..plans import Declined, Edit, Plan, Replace, Safety, kept
from ..tree.imports import AddedImports
from ..tree.module import ParsedFile
from ..tree.syntax import Comprehension, Loop
from ..tree.workspace import Cause
from .captures import captures_of, moving_edits
from .movable import require_header_available
from .naming import name_for
from .observers import observers, tells_apart
from .partials import Partial, require_same_as_partial


def plan(cause: Cause) -> Plan | None:
    module, function = cause.module, cause.node
    if not isinstance(function, ast.Lambda):
        return None
    if edit := _in_place(cause, function):
        return Plan("made the lambda a def", [edit], Safety.SAFE)

    captures = captures_of(cause, function)
    require_header_available(cause, function, [*captures.companions])
    partial = Partial.of(cause, function, captures.values)
    imports = AddedImports(module)
    name = value = name_for(module, function)
    code = as_def(module, function, name, partial, [module.import_of(alias) for alias in captures.imports])
    if partial:
        require_same_as_partial(cause, function, captures.values, function, [function])
        value = partial.call(name, imports)
    else:
        code += _old_name(cause, function, name)
    edits = [*imports.edits(), *partial.edits, *dict.fromkeys(captures.edits), Replace(function, value)]
    edits += moving_edits(module, function, captures.companions, code)
    safety = Safety.UNSAFE if partial or captures.imports or captures.companions else Safety.SAFE
    return Plan(f"replaced the lambda with {name}()", edits, safety, newly_sent=tuple(partial.values.values()))


def _old_name(cause: Cause, function: ast.Lambda, name: str) -> str:
    """A line that keeps `__name__` for whoever may read it. Pickle goes by `__qualname__`."""
    module, workspace = cause.module, cause.workspace
    found = observers(workspace, [function])
    is_made_once = module.scopes.scope_of[function] is module.tree
    if not is_made_once or any(isinstance(above, Loop | Comprehension) for above in module.ancestors(function)):
        for observer in filter(tells_apart, found):
            raise Declined(f"it is a new function each time, and {workspace.cite(observer)} could tell")
    return f"\n{name}.__name__ = {module.quoted('<lambda>')}" if found else ""


def _in_place(cause: Cause, function: ast.Lambda) -> Edit | None:
    """`name = lambda ...` where a def of that name can be imported."""
    module = cause.module
    match statement := module.parent[function]:
        case ast.Assign(targets=[ast.Name() as target]):
            holders = (above for above in module.ancestors(statement) if isinstance(above, ast.stmt))
            is_importable = not module.is_guarded(statement) and all(
                isinstance(holder, ast.ClassDef | ast.If | ast.Try) for holder in holders
            )
            if is_importable and not module.shares_a_line(statement):
                is_seen = any(one is not statement for one in observers(cause.workspace, [function]))
                old_name = f"\n{target.id}.__name__ = {module.quoted('<lambda>')}" if is_seen else ""
                return Replace(statement, as_def(module, function, target.id) + old_name)
    return None


def as_def(
    module: ParsedFile,
    function: ast.Lambda,
    name: str,
    partial: Partial | None = None,
    prelude: list[str] | None = None,
) -> str:
    edits = (edit for edit in (partial.edits if partial else ()) if isinstance(edit, Replace))
    body = next((edit.code for edit in edits if edit.node is function.body), kept(function.body))
    if not _stands_without_brackets(module, function.body):
        body = f"(\n        {body}\n    )"
    lines = [*(prelude or ()), f"return {body}"]
    parameters = _parameters(function.args, partial or Partial())
    return f"def {name}({parameters}):" + "".join(f"\n    {line}" for line in lines)


def _stands_without_brackets(module: ParsedFile, body: ast.expr) -> bool:
    """The line breaks in a lambda may rely on the brackets of a call around it."""
    try:
        ast.parse(f"_ = {ast.get_source_segment(module.text, body)}")
    except SyntaxError:
        return False
    return True


def _parameters(old: ast.arguments, partial: Partial) -> str:
    passed = partial.defaults.values()
    new = copy.copy(old)
    new.defaults = [ast.Name(kept(value)) for value in old.defaults if value not in passed]
    new.kw_defaults = [ast.Name(kept(value)) if value and value not in passed else None for value in old.kw_defaults]
    new.kw_defaults += [None] * len(partial.keyword_only)
    new.kwonlyargs = [*old.kwonlyargs, *map(ast.arg, partial.declared(partial.keyword_only))]
    new.args = [*old.args, *map(ast.arg, partial.declared(partial.last))]
    if old.posonlyargs or old.kwarg:
        new.posonlyargs = [*map(ast.arg, partial.declared(partial.first)), *old.posonlyargs]
    else:
        new.args = [*map(ast.arg, partial.declared(partial.first)), *new.args]
    return ast.unparse(new)
