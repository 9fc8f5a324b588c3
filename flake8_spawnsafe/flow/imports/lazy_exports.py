"""Names that a module does not bind, and gives when it is asked: by its `__getattr__`, or a library's stand-in.

Only definitions and modules are taken. Other values may differ from one call to the next.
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
    return _definitions(modules.follow(vm, module, name, Import(*imports[0], source))) if is_at_top else ()


def from_hook(vm: Machine, module: Module, name: str) -> Values:
    if name.startswith("__") or not _is_lazy(module) or (module, name) in vm.imports.not_exported:
        return ()
    vm.imports.not_exported.add((module, name))  # The hook may ask for the name again.
    hooks = modules.load_global(vm, module, "__getattr__")
    found: Values = ()
    if hooks and all(isinstance(hook, Function) for hook in hooks):
        # What the hook stores is a cache, which each process fills for itself.
        with vm.heap.temporarily(), vm.following_all(), suppress(DeadEnd):
            found = _definitions(calls.call(vm, hooks, Arguments([constant(name)])))
    if found:
        vm.imports.not_exported.remove((module, name))
    return found


def _is_lazy(module: Module) -> bool:
    if module.source is None or module.is_main:
        return False
    return not {"__getattr__", "sys"}.isdisjoint(module.source.outline.definitions)  # It may store in `sys.modules`.


def _definitions(values: Values) -> Values:
    return tuple(
        value
        for value in values
        if isinstance(value, Module) or (isinstance(value, Function | Class) and "<" not in value.qualname)
    )
