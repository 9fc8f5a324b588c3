"""A lambda becomes a module-level function, with `functools.partial` for what it captures."""

from __future__ import annotations

import ast
import copy

from ..plans import Edit, Plan, Replace, Safety, kept
from ..tree.imports import AddedImports
from ..tree.module import ParsedFile
from ..tree.workspace import Cause
from .captures import captures_of, moving_edits
from .naming import name_for
from .partials import Partial, is_inspected, require_same_as_partial


def plan(site: Cause) -> Plan | None:
    module, function = site.module, site.node
    if not isinstance(function, ast.Lambda):
        return None
    if edit := _in_place(module, function):
        return Plan("made the lambda a def", [edit], Safety.UNSAFE if is_inspected(site) else Safety.SAFE)

    captures = captures_of(site, function)
    partial = Partial.of(module, function, captures.values)
    imports = AddedImports(module)
    twin = None if captures.imports or captures.companions else _twin(module, function, partial)
    name = value = twin or name_for(module, function)
    if partial:
        require_same_as_partial(site, function, captures.values, function, [function])
        value = partial.call(name, imports)
    edits = [*imports.edits(), Replace(function, value)]
    if not twin:
        code = as_def(module, function, name, partial, [module.import_of(alias) for alias in captures.imports])
        edits += moving_edits(module, function, captures.companions, code)
    is_safe = not (partial or captures.imports or captures.companions or is_inspected(site))
    return Plan(f"replaced the lambda with {name}()", edits, Safety.SAFE if is_safe else Safety.UNSAFE)


def _twin(module: ParsedFile, function: ast.Lambda, partial: Partial) -> str | None:
    """A private function above that is the same, as after the fix of an equal lambda."""
    wanted = _parameters(function.args, partial), ast.dump(ast.Return(function.body))
    for one in module.tree.body[: module.tree.body.index(module.top_statement(function))]:
        if isinstance(one, ast.FunctionDef) and one.name.startswith("_") and not one.decorator_list:
            namesakes = [variable for variable in module.scopes.variables.values() if variable.name == one.name]
            is_unambiguous = len(namesakes) == len(namesakes[0].bindings) == 1 and not one.name.startswith("__")
            if is_unambiguous and (ast.unparse(one.args), *map(ast.dump, one.body)) == wanted:
                return one.name
    return None


def _in_place(module: ParsedFile, function: ast.Lambda) -> Edit | None:
    """`name = lambda ...` where a def of that name can be imported."""
    statement = module.parent[function]
    match statement:
        case ast.Assign(targets=[ast.Name() as target]):
            holders = (above for above in module.ancestors(statement) if isinstance(above, ast.stmt))
            is_importable = not module.is_guarded(statement) and all(
                isinstance(holder, ast.ClassDef | ast.If | ast.Try) for holder in holders
            )
            if is_importable and not module.shares_a_line(statement):
                return Replace(statement, as_def(module, function, target.id))
    return None


def as_def(
    module: ParsedFile,
    function: ast.Lambda,
    name: str,
    partial: Partial | None = None,
    prelude: list[str] | None = None,
) -> str:
    body = kept(function.body)
    if not _stands_without_brackets(module, function.body):
        body = f"(\n        {body}\n    )"
    lines = [*(prelude or ()), f"return {body}"]
    parameters = _parameters(function.args, partial or Partial((), (), (), {}))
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
    new.kwonlyargs = [*old.kwonlyargs, *map(ast.arg, partial.keyword_only)]
    new.args = [*old.args, *map(ast.arg, partial.last)]
    if old.posonlyargs or old.kwarg:
        new.posonlyargs = [*map(ast.arg, partial.first), *old.posonlyargs]
    else:
        new.args = [*map(ast.arg, partial.first), *new.args]
    return ast.unparse(new)
