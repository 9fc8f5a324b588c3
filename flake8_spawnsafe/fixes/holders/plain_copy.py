"""A dictionary view, a plain generator or `os.environ` is replaced by a copy of what it holds."""

from __future__ import annotations

import ast

from ..hoist.aliases import later_reads
from ..plans import Declined, Plan, Replace, kept
from ..tree.effects import changed_by, is_inert
from ..tree.module import ParsedFile
from ..tree.syntax import Loop, end, last_name, start
from ..tree.workspace import Cause

_VIEWS = ("keys", "values", "items")
_LISTINGS = ("glob", "iglob", "iterdir", "rglob")
_SETS_THE_ENVIRONMENT = r"environ\[.*\] *=[^=]|environ\.(update|setdefault|pop)|del .*environ|putenv|load_dotenv"


def plan(site: Cause) -> Plan | None:
    node = site.node
    if not isinstance(node, ast.expr):
        return None
    match node:
        case ast.Call(func=ast.Attribute(value=dictionary, attr=method), args=[]) if method in _VIEWS:
            _require_used_as_a_list(site)
            _require_unchanged(site, dictionary)
            return Plan(f"put list() around {method}()", [Replace(node, f"list({kept(node)})")])
        case ast.Call(func=callee) if last_name(callee) in _LISTINGS:
            return _exhausted(node)
        case ast.GeneratorExp() if is_inert(site.module, node.elt) and all(
            _is_plain(site, one) for one in node.generators
        ):
            return _exhausted(node)
    if site.module.qualified(node) == "os.environ":
        is_written = any(
            changed_by(module.parent[read]) or _is_updated(module, read) for module, read in later_reads(site)
        )
        if is_written or site.mentions(_SETS_THE_ENVIRONMENT):
            raise Declined("the environment is changed as the program runs, and a copy would not follow")
        return Plan("stored a copy of os.environ", [Replace(node, f"{kept(node)}.copy()")])
    return None


def _exhausted(node: ast.expr) -> Plan:
    # Still an iterator: `next()` works on it, and a second pass finds it empty, as before.
    return Plan("read the generator into a list", [Replace(node, f"iter(list({kept(node)}))")])


def _is_updated(module: ParsedFile, read: ast.expr) -> bool:
    method = module.parent[read]
    return isinstance(method, ast.Attribute) and changed_by(module.parent[method]) is read


def _is_plain(site: Cause, loop: ast.comprehension) -> bool:
    """Whether it ends, and does nothing on the way."""
    return not loop.is_async and _is_finite(site, loop.iter) and all(is_inert(site.module, test) for test in loop.ifs)


def _is_finite(site: Cause, node: ast.expr) -> bool:
    module = site.module
    if isinstance(node, ast.Name):
        _require_unchanged(site, node)
        statements = [module.parent[binding] for binding in module.variable(node).bindings]
        values = [one.value for one in statements if isinstance(one, ast.Assign) and end(one) < start(node)]
        return len(values) == len(statements) == 1 and _is_finite(site, values[0])
    if isinstance(node, ast.Call):
        return last_name(node.func) in ("range", "list", "sorted", "split", "splitlines", "listdir", *_VIEWS)
    return isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict | ast.ListComp | ast.DictComp | ast.Constant)


def _require_used_as_a_list(site: Cause) -> None:
    for module, read in later_reads(site):
        parent = module.parent[read]
        is_compared = isinstance(parent, ast.Compare) and not isinstance(
            parent.ops[0], ast.In | ast.NotIn | ast.Is | ast.IsNot
        )
        is_shown = isinstance(parent, ast.Call) and last_name(parent.func) in (
            "print",
            "repr",
            "str",
            "format",
            "isinstance",
        )
        if (
            is_compared
            or is_shown
            or isinstance(parent, ast.BinOp | ast.AugAssign | ast.FormattedValue | ast.Attribute)
        ):
            raise Declined("the view is printed or used as a set, and a list would behave differently")


def _require_unchanged(site: Cause, container: ast.expr) -> None:
    """A view follows its dictionary, and a copy does not."""
    module = site.module
    scope, name = module.scopes.scope_of[site.node], last_name(container)
    names = {name} | {
        last_name(side)
        for node in ast.walk(scope)
        if isinstance(node, ast.Assign) and name in map(last_name, (*node.targets, node.value))
        for side in (*node.targets, node.value)
    }
    for other in site.involved:
        for node in ast.walk(other.tree):
            if last_name(changed_by(node)) in names - {""}:
                loops = (above for above in other.ancestors(node) if isinstance(above, Loop))
                is_repeated = any(other.contains(loop, site.node) for loop in loops) if other is module else False
                if other.scopes.scope_of[node] is not scope or start(node) > start(site.node) or is_repeated:
                    raise Declined(f"`{name}` may change afterwards, and a copy would not follow")
