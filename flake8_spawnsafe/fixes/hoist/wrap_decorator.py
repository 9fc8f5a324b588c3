"""A decorator's wrapper gets `functools.wraps`, and with it the name under which it is stored."""

from __future__ import annotations

import ast
import re

from ..plans import Decorate, Plan
from ..tree.imports import AddedImports
from ..tree.syntax import Function, positional_parameters
from ..tree.workspace import Cause


def plan(site: Cause) -> Plan | None:
    module, wrapper = site.module, site.node
    decorator = module.scopes.scope_of[wrapper]
    if not isinstance(wrapper, Function) or not isinstance(decorator, Function) or wrapper.decorator_list:
        return None
    wrapped = next((name for name in positional_parameters(decorator) if name not in ("self", "cls")), None)
    if wrapped is None:
        return None
    variable = module.scopes.variables[decorator, wrapped]
    is_returned = any(isinstance(module.parent[read], ast.Return) for read in module.variable(wrapper).reads)
    uses = (module.parent[read] for read in variable.reads if module.contains(wrapper, read))
    is_wrapped = len(variable.bindings) == 1 and any(isinstance(use, ast.Call | ast.keyword) for use in uses)
    if not (is_returned and is_wrapped and _takes_over_a_name(site, decorator)):
        return None
    imports = AddedImports(module)
    decoration = Decorate(wrapper, f"{imports.spell('functools.wraps')}({wrapped})")
    return Plan(f"added functools.wraps to {wrapper.name}()", [*imports.edits(), decoration])


def _takes_over_a_name(site: Cause, decorator: Function) -> bool:
    """As `@retry`, `@retry(3)` and `work = retry(work)` do."""
    factories = (above for above in site.module.ancestors(decorator) if isinstance(above, Function))
    name = "|".join(re.escape(function.name) for function in (decorator, *factories))
    return any(site.workspace.search(rf"^\s*@[\w.]*\b({name})\b|^(\w+) *= *[\w.]*\b({name})\((.*\()?\2\b"))
