"""Modules. An imported one is lazy: asking for a name runs only the top-level statements that bind or change it."""

from __future__ import annotations

import ast
import re
import sys
from functools import partial

from ... import limits
from ...index import bindings
from ...index.gate import DATASETS
from ...project.configured import Configured
from ...project.imports import ModuleFile
from ...project.sources import Source
from ..facts import Site
from ..libraries import calls as library_calls
from ..python import attributes, statements
from ..state.alternatives import constant, present, strings, union
from ..state.frames import DeadEnd, Frame, Junction
from ..state.machine import Machine, Phase
from ..state.places import ANY_MODULE, Globals
from ..state.values import (
    ABSENT,
    ANYTHING,
    MISSING,
    TRUE,
    Class,
    Function,
    Import,
    Library,
    Module,
    Reason,
    Unknown,
    Value,
    Values,
)
from . import lazy_exports

_HIDDEN_MAIN = "the main module is replaced, or has another file"
"""A key in the process's state."""


def module_for(vm: Machine, found: ModuleFile) -> Module:
    key = found.file or found.folders
    if key not in vm.imports.modules:
        name = vm.project.dotted_name(found.file or f"{found.folders[0]}.py")
        vm.imports.modules[key] = Module(name, found, vm.project.source(found.file), vm.heap.table({}, Globals(key)))
    return vm.imports.modules[key]


def import_module(vm: Machine, name: str, importer: Source) -> Values:
    if (name, importer) not in vm.imports.resolved:
        if found := vm.project.find(name, importer, vm.facts.source):
            vm.imports.resolved[name, importer] = (module_for(vm, found),)
        else:
            is_relative = name.startswith(".")
            lost = Unknown(reason=Reason.of(f"it comes from {name}, which was not found"))
            vm.imports.resolved[name, importer] = (lost if is_relative else Library(vm.catalog.canonical(name), True),)
    return vm.imports.resolved[name, importer]


def resolve(vm: Machine, imported: Import, as_imported: bool = True) -> Values:
    """`as_imported`: the statement ran during an import, before the program could change the name."""
    module = import_module(vm, imported.module, imported.importer)[0]
    if not imported.member:
        return (module,)
    if isinstance(module, Library):
        return library_calls.attribute(vm, module, imported.member)
    if not isinstance(module, Module):
        return (module,)
    return attribute(vm, module, imported.member, as_imported, spelled=imported.module) or ANYTHING


def locate(vm: Machine, name: object) -> Values:
    """What a dotted name stands for, as the running file would import it."""
    if not isinstance(name, str) or not re.fullmatch(r"\w+([.:]\w+)*", name):
        return ANYTHING
    parts = re.split("[.:]", name)
    importer = vm.frame.source
    length = next((end for end in range(len(parts), 1, -1) if vm.project.find(".".join(parts[:end]), importer)), 1)
    found: Values
    if parts[0] in ("__main__", vm.main.name) or name == vm.frame.module.name:
        length, found = (1, (vm.main,)) if name != vm.frame.module.name else (len(parts), (vm.frame.module,))
    else:
        found = import_module(vm, ".".join(parts[:length]), importer)
    for part in parts[length:]:
        found = attributes.get(vm, found, part)
    record_choice(vm, name, found)
    return found


def one_of_unknown_name(vm: Machine, otherwise: Values) -> Values:
    """A module whose name is not known. In a worker it has a place, since what is set on it may be any global."""
    return (Unknown(truth=True, place=ANY_MODULE),) if vm.phase is Phase.WORKER else otherwise


def record_choice(vm: Machine, name: object, values: Values) -> None:
    """If the name that picked them is from a config file, routes show its line."""
    if isinstance(name, Configured):
        for site in (value.site if isinstance(value, Function | Class) else vm.site() for value in values):
            vm.facts.choices[site] = name.choice


def attribute(vm: Machine, module: Module, name: str, as_imported: bool = False, spelled: str = "") -> Values:
    """Empty if the module has no such name."""
    qualified = f"{spelled or module.name}.{name}"
    if module.found.file and vm.project.is_followed(module.found.file) and vm.catalog.lists_exactly(qualified):
        return library_calls.named(vm, Library(vm.catalog.canonical(qualified)))
    if values := load_global(vm, module, name, as_imported) or lazy_exports.declared(vm, module, name):
        return values
    if submodule := vm.project.submodule(module.found, name):
        return (module_for(vm, submodule),)
    # A plain folder, such as `datasets/`, does not hide the installed library of that name.
    if module.found.file is None and vm.catalog.lists(qualified):
        return library_calls.named(vm, Library(vm.catalog.canonical(qualified)))
    return _from_unreadable(vm, module, name) or lazy_exports.from_hook(vm, module, name)


def record_unreadable(vm: Machine, path: str) -> None:
    """It may be sound, if the project needs a newer Python than the one that checks it."""
    if vm.pythons[0] <= sys.version_info[:2]:
        vm.facts.unreadable.setdefault(path, vm.stack())


def _from_unreadable(vm: Machine, module: Module, name: str) -> Values:
    """Empty unless the module's file cannot be read or parsed."""
    path, source = module.found.file, module.source
    if path is None or (source and (name not in source.outline.definitions or source.tree)):
        return ()
    vm.facts.unparsed.setdefault(path, vm.stack())
    if source and vm.gate.of_name(source, name) & vm.gate.wanted_in(vm.facts.source):
        record_unreadable(vm, path)
    return (Unknown(reason=Reason.of("it comes from a file that cannot be read or parsed", unreadable_file=path)),)


def load_global(vm: Machine, module: Module, name: str, as_imported: bool = False) -> Values:
    """Empty if the name is not bound."""
    return _own_global(vm, module, name, as_imported) or _from_stars(vm, module, name)


def _own_global(vm: Machine, module: Module, name: str, as_imported: bool) -> Values:
    if not module.is_main and name not in module.settled:
        _bind_lazily(vm, module, name)
    values = module.settled[name] if as_imported and name in module.settled else vm.read(module.attrs, name)
    if values and len(values) == 1 and isinstance(values[0], Import):
        if not values[0].member:
            return import_module(vm, values[0].module, values[0].importer)
        return follow(vm, module, name, values[0])
    if values and MISSING not in values and Import not in map(type, values):
        return values
    if values and (bound := present(values)):
        return vm.knowledge.for_each(values, bound, partial(follow, vm, module, name))
    if name == "__name__":
        return constant(module.name)
    if name == "__file__" and module.source:
        return constant(vm.project.portable_path(module.source.path))
    return ()


def store_global(vm: Machine, module: Module, name: str, values: Values | None) -> None:
    if not module.is_main and not module.running and name not in module.settled:
        _bind_lazily(vm, module, name)
    vm.store(module.attrs, name, values)


def hide_main(vm: Machine, is_hidden: bool) -> None:
    """Code that spares its users a main guard keeps workers from finding the script."""
    vm.heap.write(vm.process, _HIDDEN_MAIN, TRUE if is_hidden else None)


def may_main_be_hidden(vm: Machine) -> bool:
    return _HIDDEN_MAIN in vm.process.slots


def run_statement(vm: Machine, module: Module, index: int) -> None:
    """Run one top-level statement of an imported module, as its import would: once, and for good."""
    if index in module.executed or not module.source or not module.source.tree:
        return
    module.executed.add(index)
    statement = module.source.tree.body[index]
    vm.imports.files[statement] = module.source
    outer = (vm.frame, vm.handlers, vm.strict, vm.undecided, vm.importing, vm.uncaught)
    vm.frame = Frame(module, Site(module.source, statement), None, None)
    vm.frame.follows_all = not _calls_on_demand(vm, module.source, statement)
    vm.handlers, vm.strict, vm.undecided, vm.importing = [], False, 0, statement
    loop, vm.knowledge.loop = vm.knowledge.loop, None
    vm.imports.under_way += 1
    module.running.append(index)
    other_steps = vm.all_steps - vm.imports.steps
    try:
        with vm.heap.permanently(), vm.with_new_budget():
            vm.frame.returns = Junction(vm)
            statements.execute_block(vm, [statement])
    except DeadEnd:
        pass
    finally:
        module.running.pop()
        vm.knowledge.loop = loop
        vm.imports.under_way -= 1
        vm.imports.steps = vm.all_steps - other_steps
        vm.frame, vm.handlers, vm.strict, vm.undecided, vm.importing, vm.uncaught = outer


def _calls_on_demand(vm: Machine, source: Source, statement: ast.stmt) -> bool:
    """A call that is needed after all costs a new run of the checked file, so at first all are followed."""
    is_assignment = isinstance(statement, ast.Assign | ast.AnnAssign)
    return is_assignment and vm.imports.steps >= limits.IMPORT_STEPS and not vm.side_effects.catalogued(source)


def tree_of(vm: Machine, module: Module) -> ast.Module | None:
    if module.source is None:
        return None
    vm.project.cache.note_parsed(module.source)
    return module.source.tree


def _bind_lazily(vm: Machine, module: Module, name: str) -> None:
    if module.source is None:
        return
    if vm.imports.under_way >= limits.IMPORT_DEPTH:
        vm.hit_limit(f"the limit of {limits.IMPORT_DEPTH} nested imports")
        return
    outline = module.source.outline
    if (name in outline.definitions or name in outline.imports) and (tree := tree_of(vm, module)):
        # Module-level code sees only what stands above it.
        end = module.running[-1] if module.running else sys.maxsize
        for index in bindings.binders(module.source, tree).get(name, ()):
            if index < end:
                run_statement(vm, module, index)
    if not module.running:
        module.settled[name] = module.attrs.slots.get(name, ())


def follow(vm: Machine, module: Module, name: str, imported: Value) -> Values:
    """What a variable's value stands for."""
    if not isinstance(imported, Import):
        return (imported,)
    key = (module, name, imported)
    if key in vm.look_ups or len(vm.look_ups) >= limits.IMPORT_DEPTH:
        return ()  # A cycle, or a package that imports its own submodule.
    return vm.look_up(key, partial(resolve, vm, imported))


def _from_stars(vm: Machine, module: Module, name: str) -> Values:
    """The last import wins. Each module is asked once: a web of star imports has very many paths."""
    pending, asked = _star_origins(vm, module, name), {module}
    while pending:
        origin = pending.pop()
        if isinstance(origin, str):
            if found := library_calls.attribute(vm, Library(vm.catalog.canonical(origin)), name):
                return found
        elif (exporter := module_for(vm, origin)) not in asked:
            asked.add(exporter)
            if found := _own_global(vm, exporter, name, as_imported=True):
                return found
            pending += _star_origins(vm, exporter, name)
    return ()


def _star_origins(vm: Machine, module: Module, name: str) -> list[ModuleFile | str]:
    if module.source is None or not module.source.outline.stars or name.startswith("__"):
        return []
    origins = vm.project.star_origins(module.source, name)
    return [origin for origin in origins if isinstance(origin, str) or tree_of(vm, module)]


def pick(vm: Machine, module: Module, keys: Values) -> Values:
    """`getattr(module, key)`. A key that is not known gives the module's classes that a worker could fail on."""
    found = [attribute(vm, module, name) or ABSENT for name in strings(keys)]
    for name, values in zip(strings(keys), found, strict=True):
        record_choice(vm, name, values)
    if len(found) < len(keys):
        found += ANYTHING, _any_class(vm, module, only_datasets=bool(found))
    return union(*found)


def _any_class(vm: Machine, module: Module, only_datasets: bool) -> Values:
    if (source := module.source) is None:
        return ()
    names = dict.fromkeys(vm.project.exported_names(source))
    if len(names) > limits.PICKED_NAMES:
        return vm.hit_limit(f"the limit of {limits.PICKED_NAMES:,} names to pick from")
    found: list[Value] = []
    for name in (name for name in names if name[:1].isupper()):
        is_own = not only_datasets and name in source.outline.definitions
        if is_own or vm.gate.of_name(source, name) & DATASETS:
            classes = (value for value in attribute(vm, module, name) if isinstance(value, Class))
            found += (cls for cls in classes if is_dataset_class(cls) or (is_own and cls.may_hold_a_hazard()))
    return union(tuple(found))


def is_dataset_class(value: Value) -> bool:
    return isinstance(value, Class) and value.entry is not None and value.entry.role == "dataset"
