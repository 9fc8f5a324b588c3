"""A guard is right only in a file that is run, and never imported."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator

from ...syntax import is_main_guard
from ..plans import Declined
from ..tree.calls import call_of
from ..tree.syntax import find
from ..tree.workspace import Cause

_IMPORTED_BY_TOOLS = re.compile(r"(__init__|test_.*|.*_test|conftest)\.py")
_LOADERS = ("import_module", "__import__", "run_module", "run_path", "spec_from_file_location", "load_module")
_ADVICE = "move its work into a function, and call that where it is wanted"


def require_never_imported(cause: Cause) -> None:
    workspace, module = cause.workspace, cause.module
    file = os.path.basename(module.path)
    name = re.escape(os.path.splitext(file)[0])
    packaging = (os.path.join(workspace.root, one) for one in ("pyproject.toml", "setup.cfg", "setup.py"))
    is_entry_point = any(re.search(rf"=\s*[\"']?([\w.]+\.)?{name}:\w", workspace.text(path)) for path in packaging)
    if cause.finding.location.path != module.path or _IMPORTED_BY_TOOLS.fullmatch(file) or is_entry_point:
        raise Declined(f"this module is imported, and a guard would keep its code from running; {_ADVICE}")
    for importer in (*workspace.importers(module), *_loads_by_name(cause)):
        raise Declined(f"{workspace.cite(importer)} may import this module, whose work a guard would skip; {_ADVICE}")


def _loads_by_name(cause: Cause) -> Iterator[ast.Call]:
    """A name that is worked out may be any with its fixed parts, but for that of an evident script."""
    workspace, module = cause.workspace, cause.module
    relative = os.path.splitext(os.path.relpath(module.path, workspace.root))[0]
    folders = re.split(r"[\\/]", relative)
    is_script = (
        "parse_args" in module.named or module.text.startswith("#!") or any(map(is_main_guard, module.tree.body))
    )
    for call in filter(None, (call_of(workspace, node) for loader in _LOADERS for node in workspace.named(loader))):
        strings = [one.value for one in find(call, ast.Constant) if isinstance(one.value, str)]
        words = [word for text in strings for word in re.findall(r"\w+", text.removesuffix(".py"))]
        is_fixed = all(isinstance(one, ast.Constant) for one in call.args)
        loader = workspace.module_of(call)
        is_its_own = loader is module or loader.path in workspace.imported_by(module)
        is_in_reach = not words or any(word in folder for word in words for folder in folders)
        if "__main__" not in strings and (
            folders[-1] in words or (not (is_fixed or is_script or is_its_own) and is_in_reach)
        ):
            yield call
