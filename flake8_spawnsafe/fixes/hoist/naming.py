"""A name for a lambda, from what it does or what it is for."""

from __future__ import annotations

import ast
import re

from ...syntax import FunctionNode
from ..tree.module import ParsedFile
from ..tree.syntax import defaults, last_name, positional_parameters, sole_target

_VAGUE = {"callable", "f", "fn", "func", "function", "key", "lambd", "target"}
_VERBS = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply_by",
    ast.Div: "divide_by",
    ast.FloorDiv: "divide_by",
    ast.Pow: "raise_to",
}


def name_for(module: ParsedFile, function: ast.Lambda) -> str:
    """It is private, so that no star import carries it into another module."""
    body, parameters = function.body, positional_parameters(function)
    if isinstance(body, ast.Name) and parameters == [body.id]:
        words = "identity"
    else:
        words = _role(module, function) or _action(body, parameters) or ("transform" if parameters else "make_value")
    name = "_" + _snake_case(words)
    holder = getattr(module.top_statement(function), "name", "")
    return module.unused_name(name, f"{name}_for_{_snake_case(holder)}" if holder else name)


def _role(module: ParsedFile, node: ast.expr) -> str:
    parent = module.parent[node]
    role = ""
    if isinstance(parent, ast.IfExp | ast.BoolOp):
        return _role(module, parent)
    if isinstance(parent, ast.keyword):
        role = parent.arg or ""
    elif isinstance(parent, ast.arguments) and isinstance(owner := module.parent[parent], FunctionNode):
        role = next(f"default_{name}" for name, value in defaults(owner).items() if value is node)
    elif isinstance(parent, ast.Dict) and node in parent.values:
        key = parent.keys[parent.values.index(node)]
        role = key.value if isinstance(key, ast.Constant) and isinstance(key.value, str) else ""
    elif isinstance(parent, ast.Call) and last_name(parent.func) == "defaultdict":
        role = f"default_{last_name(sole_target(module.parent[parent])).strip('_').removesuffix('s') or 'value'}"
    else:
        role = last_name(sole_target(parent))
    return "" if role.strip("_") in _VAGUE or not role.isidentifier() else re.sub(r"_(fn|func|function)$", "", role)


def _action(body: ast.expr, parameters: list[str]) -> str:
    if isinstance(body, ast.Call) and (callee := last_name(body.func).strip("_")):
        return f"make_{callee}" if callee[0].isupper() else f"{'apply' if parameters else 'call'}_{callee}"
    if isinstance(body, ast.BinOp) and type(body.op) in _VERBS:
        operand = last_name(body.right).strip("_")
        if operand and operand not in parameters and last_name(body.left) in parameters:
            return f"{_VERBS[type(body.op)]}_{operand}"
        is_linear = isinstance(getattr(body.right, "value", None), int | float) and not isinstance(body.op, ast.Pow)
        return "rescale" if is_linear else "compute"
    if isinstance(body, ast.Subscript):
        key = getattr(body.slice, "value", None)
        return f"select_{key}" if isinstance(key, str) and key.isidentifier() else "select"
    if isinstance(body, ast.Compare):
        return "matches"
    return f"get_{name}" if (name := last_name(body).strip("_")) else ""


def _snake_case(words: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", words).lower().strip("_")
