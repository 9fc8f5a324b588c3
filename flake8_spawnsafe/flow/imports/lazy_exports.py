"""Names that a module does not bind, and gives when it is asked: by its `__getattr__`, or a library's stand-in."""

from __future__ import annotations

from ...index import bindings
from ..python import calls
from ..state.alternatives import constant
from ..state.arguments import Arguments
from ..state.machine import Machine
from ..state.values import Class, Function, Import, Module, Values
from . import modules


def find(vm: Machine, module: Module, name: str) -> Values:
    """Empty unless it is seen to give a definition or a module. Other values may change from one call to the next."""
    source = module.source
    if source is None or module.is_main or name.startswith("__"):
        return ()
    if (module, name) not in vm.imports.lazy_exports and "__getattr__" in source.outline.definitions:
        vm.imports.lazy_exports[module, name] = ()  # The hook may ask for the name again.
        vm.imports.lazy_exports[module, name] = _from_hook(vm, module, name)
    # Where the hook is a library's, the imports for type checkers say what it gives.
    imports = source.outline.imports.get(name, ())
    declared = (modules.follow(vm, module, name, Import(*imported, source)) for imported in imports)
    return vm.imports.lazy_exports.get((module, name)) or next(declared, ())


def _from_hook(vm: Machine, module: Module, name: str) -> Values:
    """It is run as a part of the import, since each process does the same."""
    hooks, tree = modules.load_global(vm, module, "__getattr__"), modules.tree_of(vm, module)
    found: Values = ()
    if module.source and tree and hooks and all(isinstance(hook, Function) for hook in hooks):
        for index in bindings.binders(module.source, tree).get("__getattr__", ())[-1:]:
            with modules.importing(vm, module, tree.body[index]):
                found = calls.call(vm, hooks, Arguments([constant(name)]))
    return tuple(value for value in found if isinstance(value, Function | Class | Module))
