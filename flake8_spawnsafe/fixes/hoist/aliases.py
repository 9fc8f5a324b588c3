"""Where a value may be read later, going by the names that it is stored under."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..tree.module import ParsedFile
from ..tree.syntax import Function, last_name, positional_parameters
from ..tree.workspace import Cause


def later_reads(site: Cause) -> list[tuple[ParsedFile, ast.expr]]:
    """The cause, and each name or attribute in the files involved that may hold its value. Errs towards too many."""
    assert isinstance(site.node, ast.expr)
    reads = [(site.module, site.node)]
    names: set[str] = set()
    for module, read in reads:
        new = set(_receivers(site, module, read)) - names - {""}
        names |= new
        for other in site.involved if new else ():
            nodes = (node for node in ast.walk(other.tree) if isinstance(node, ast.Name | ast.Attribute))
            reads += [(other, node) for node in nodes if isinstance(node.ctx, ast.Load) and last_name(node) in new]
    return reads


def _receivers(site: Cause, module: ParsedFile, node: ast.AST) -> Iterator[str]:
    parent = module.parent[node]
    if isinstance(parent, ast.IfExp | ast.BoolOp):
        yield from _receivers(site, module, parent)
    elif isinstance(parent, ast.Assign):
        yield from map(last_name, parent.targets)
    elif isinstance(parent, ast.AnnAssign):
        yield last_name(parent.target)
    elif isinstance(parent, ast.keyword):
        yield parent.arg or ""
    elif isinstance(parent, ast.Call) and node in parent.args:
        yield from _parameters(site, parent.func, parent.args.index(node))
    elif isinstance(parent, ast.Tuple | ast.List) and node in parent.elts:  # As in `Process(target=f, args=(node,))`.
        call = next((above for above in module.ancestors(parent) if isinstance(above, ast.Call)), None)
        for function in [*call.args, *(keyword.value for keyword in call.keywords)] if call else ():
            yield from _parameters(site, function, parent.elts.index(node))


def _parameters(site: Cause, callee: ast.expr, position: int) -> Iterator[str]:
    for module in site.involved:
        for function in ast.walk(module.tree):
            if isinstance(function, Function):
                owner = module.parent[function]
                name = owner.name if isinstance(owner, ast.ClassDef) and function.name == "__init__" else function.name
                if last_name(callee) in (name, function.name):
                    own = [one for one in positional_parameters(function) if one not in ("self", "cls")]
                    yield from own[position : position + 1]
