"""The globals that a worker may read: those of any code that is not plainly called by the parent alone."""

from __future__ import annotations

import ast
import re

from ..tree.syntax import Definition, Function, evaluated, last_name
from .script import Script

_LOOKS_UP_NAMES = re.compile(r"(?<![\w.])(globals\(\)|eval\(|sys\.modules\b)")
_MAKES_ITS_OWN_INSTANCES = re.compile(r"\bcls\(|\btype\(self\)|__class__\(|self\.__init__|__reduce")
_CALLED_IN_THE_PARENT = {"callback", "error_callback", "key"}


def read_by_workers(script: Script) -> set[str]:
    module = script.module
    definitions = [node for top in module.tree.body for node in evaluated(top) if isinstance(node, Definition)]
    names: set[str] = set()
    classes: set[str] = set()
    for definition in definitions:
        if not module.variable(definition).is_global or module.is_guarded(definition):
            continue
        if _LOOKS_UP_NAMES.search(module.text) or _is_handed_on(script, definition):
            names.add(definition.name)
        elif isinstance(definition, ast.ClassDef):
            # An instance may be sent, but unpickling does not call `__init__`.
            parts = (part for part in definition.body if not (isinstance(part, Function) and part.name == "__init__"))
            names |= script.globals_in(node for part in parts for node in ast.walk(part))
            classes.add(definition.name)
    return script.reach(names) | classes


def _is_handed_on(script: Script, definition: Definition) -> bool:
    module = script.module
    if isinstance(definition, Function) and definition.decorator_list:  # A decorator may be a registry.
        return True
    if isinstance(definition, ast.ClassDef) and _MAKES_ITS_OWN_INSTANCES.search(ast.unparse(definition)):
        return True
    for read in module.variable(definition).reads:
        parent = module.parent[read]
        is_called = isinstance(parent, ast.Call) and (parent.func is read or last_name(parent.func) == "super")
        stays_home = isinstance(parent, ast.keyword) and parent.arg in _CALLED_IN_THE_PARENT
        if not (is_called or stays_home):
            return True
    return False
