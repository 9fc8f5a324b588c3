"""What kind of thing a script's top-level statement does, going by the names that it calls."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

from ..tree.effects import changed_by
from ..tree.syntax import Definition, Function, Import, last_name, root_name
from ..tree.workspace import Cause
from .script import Script, TopStatement

_SETTER = re.compile(
    r"set[_A-Z]\w+|setrecursionlimit|(basic|dict|file)Config|filterwarnings|simplefilter|use|register\w*"
)
_OWN_SETTER = re.compile(r"(merge|load|init|config|setup|freeze)\w*")
_FOR_THE_PARENT = re.compile(r"set_start_method|atexit|cuda|cudnn|pyplot|seaborn|filemode|handlers|sys\.std")
_INHERITED = re.compile(r"environ|sys\.path|load_dotenv")
_RANDOM = re.compile(r"(^|\.)random\.(?!seed)|\.(rand|randn|randint|randperm)$")
_UNIQUE = re.compile(r"^(secrets|uuid|tempfile)\.|\.(now|utcnow|today|getpid|urandom)$|^(input|time\.(?!sleep)\w+)$")
_LOOKS_AT_FILES = re.compile(r"listdir|scandir|glob|exists")


def callees(script: Script, step: TopStatement) -> list[str]:
    return _callees(script, step.nodes())


def only_imports(step: TopStatement) -> bool:
    """Imports, perhaps with a fallback."""
    statements = [node for node in step.nodes() if isinstance(node, ast.stmt)]
    rest = (node for node in statements if not isinstance(node, Import | ast.If | ast.Try | ast.Pass | Definition))
    has_import = any(isinstance(node, Import) for node in statements) and not isinstance(step.first, Definition)
    return has_import and all(isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant) for node in rest)


def sets_a_seed(step: TopStatement) -> bool:
    calls = (node for node in step.nodes() if isinstance(node, ast.Call))
    return not step.binds and any("seed" in last_name(call.func).lower() for call in calls)


def unrepeatable_call(script: Script, step: TopStatement, is_seeded: bool, files_change: bool) -> str | None:
    """One, in the step or in the functions that it names, that gives another result in another process."""
    functions = (one for name in sorted(step.reads) for one in script.definitions(name) if isinstance(one, Function))
    nodes = [*step.nodes(), *(node for function in functions for node in ast.walk(function))]
    # `default_rng(0)` and `Random(0)` carry their own seed.
    nodes = [
        one
        for one in nodes
        if isinstance(one, ast.Call) and not (one.args and re.search("rng|Random", last_name(one.func)))
    ]
    for callee in _callees(script, nodes):
        if _UNIQUE.search(callee) or (_RANDOM.search(callee) and not is_seeded):
            return callee
        if files_change and _LOOKS_AT_FILES.search(callee):
            return callee
    return None


def configures_a_library(site: Cause, script: Script, step: TopStatement) -> bool:
    """Whether it sets up another module, as a forked worker would find it."""
    if sets_a_seed(step) or "print" in callees(script, step):
        return False
    module = script.module
    for node in step.nodes():
        is_call_for_effect = isinstance(node, ast.Call) and isinstance(module.parent[node], ast.Expr)
        root = root_name(node) if is_call_for_effect or changed_by(node) else None
        origin = module.qualified(root) if root and module.variable(root).bindings else ""
        if not origin or _FOR_THE_PARENT.search(text := f"{origin} {ast.unparse(node)}"):
            continue
        if _INHERITED.search(text):  # A worker is given these anyway, so they stay only to keep the imports in one row.
            if any(only_imports(later) for later in script.steps[step.index :]):
                return True
        elif not isinstance(node, ast.Call) or _SETTER.fullmatch(last_name(node.func)):
            return True
        elif site.workspace.is_own(origin, module) and isinstance(node.func, ast.Attribute):
            if changed_by(node) or _OWN_SETTER.fullmatch(node.func.attr):
                return True
    return False


def _callees(script: Script, nodes: Iterable[ast.AST]) -> list[str]:
    return [script.module.qualified(node.func) for node in nodes if isinstance(node, ast.Call)]
