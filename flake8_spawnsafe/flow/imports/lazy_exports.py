"""Names that a module does not bind, and gives when it is asked: by its `__getattr__`, or a library's stand-in.

Only other modules and their definitions are taken. What the hook itself makes may differ from one call to the next.
"""

from __future__ import annotations

from contextlib import suppress

from ...index import bindings
from ..python import calls
from ..state.alternatives import constant
from ..state.arguments import Arguments
from ..state.frames import DeadEnd
from ..state.machine import Machine
from ..state.values import Class, Function, Import, Module, Values
from . import modules


def declared(vm: Machine, module: Module, name: str) -> Values:
    """By an import that is there for type checkers alone."""
    source = module.source
    if not (source and _is_lazy(module) and (imports := source.outline.imports.get(name))):
        return ()
    tree = modules.tree_of(vm, module)
    is_at_top = tree and name in bindings.binders(source, tree)
    return _if_imported(module, modules.follow(vm, module, name, Import(*imports[0], source))) if is_at_top else ()


def from_hook(vm: Machine, module: Module, name: str) -> Values:
    if name.startswith("__") or not _is_lazy(module) or (module, name) in vm.imports.not_exported:
        return ()
    vm.imports.not_exported.add((module, name))  # The hook may ask for the name again.
    hooks = modules.load_global(vm, module, "__getattr__")
    found: Values = ()
    if hooks and all(isinstance(hook, Function) for hook in hooks):
        # Each process asks the hook for itself, so what that stores is not the parent's doing.
        with vm.heap.temporarily(), vm.following_all(), suppress(DeadEnd):
            found = _if_imported(module, calls.call(vm, hooks, Arguments([constant(name)])))
    if found:
        vm.imports.not_exported.remove((module, name))
    return found


def _is_lazy(module: Module) -> bool:
    if module.source is None or module.is_main:
        return False
    return not {"__getattr__", "sys"}.isdisjoint(module.source.outline.definitions)  # It may store in `sys.modules`.


def _if_imported(module: Module, values: Values) -> Values:
    homes = (value.module if isinstance(value, Function | Class) else value for value in values)
    return values if all(isinstance(home, Module) and home is not module for home in homes) else ()
