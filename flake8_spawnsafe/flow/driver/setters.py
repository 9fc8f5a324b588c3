"""Which calls into other files are followed for the globals, or the library's set-up, that they may change."""

from __future__ import annotations

import ast
from itertools import chain

from ...index import bindings
from ...index.gate import GLOBALS
from ...index.outliving import ANY_ATTRIBUTE
from ...index.questions import attributes_named, free_names, imported_by, may_name
from ...project.sources import Source
from ...syntax import FunctionNode, statements_in
from ..state.arguments import Arguments
from ..state.frames import Frame
from ..state.machine import Machine
from ..state.values import Class, Function, Instance, Unknown, Value
from .leads import Leads
from .needs import Needs


class Setters:
    def __init__(self, vm: Machine, leads: Leads, needs: Needs) -> None:
        self._needs = needs
        self._vm = vm
        self._leads = leads
        self._touching: dict[tuple[ast.AST, bool, bool, bool], bool] = {}
        self._on_the_way: set[ast.AST] = set()
        """The procedures through which a followed call gets to a setter."""

    def may_set_a_global(self, function: Function, arguments: Arguments) -> bool:
        """Outside a script, only what the file itself sets up can be reported. An import may fill a registry."""
        vm = self._vm
        is_own_doing = vm.in_script or vm.facts.is_script or _is_near_the_checked_file(vm.frame)
        if is_own_doing and not vm.importing and (self._fills_a_global(function, arguments) or _is_a_getter(function)):
            return True
        return bool(is_own_doing or vm.imports.under_way) and self._touches_globals(function)

    def _fills_a_global(self, function: Function, arguments: Arguments) -> bool:
        positions = {index for index, values in enumerate(arguments.positional) if any(map(_is_a_global, values))}
        if function.has_a_receiver and not _is_asked_by_the_checked_file(function, self._vm.frame):
            positions.discard(0)  # A library's methods change their own objects all the time.
        elif function.owner and _fills_a_table_of_its_class(function):
            return True
        elif function.has_a_receiver and 0 in positions and self._vm.in_script:
            if self._needs.record(function, arguments).may_set(ANY_ATTRIBUTE):
                return True
        return bool(positions) and not positions.isdisjoint(bindings.filled_parameters(*function.site))

    def _touches_globals(self, function: Function) -> bool:
        is_called_here = self._vm.frame.module.is_main
        key = function.node, self._vm.in_test, bool(function.owner), is_called_here
        if key not in self._touching:
            self._touching[key] = (
                self._sets_state(*function.site)
                or (is_called_here and self._has_a_helper_that_sets(*function.site))
                or (is_called_here and self._imports_plugins(function))
                or self._uses_an_import_time_value(function)
                or self._is_procedure_on_globals(function)
            )
        return self._touching[key] or function.node in self._on_the_way

    def _sets_state(self, source: Source, node: ast.stmt | ast.expr) -> bool:
        """A global of the project's, or a library's set-up."""
        catalog = self._vm.catalog
        if bindings.methods_called_on_globals(source, node).intersection(catalog.listed("mutators")):
            return True
        words = chain(*map(catalog.set_up_words, source.outline.packages))
        sets_up = not self._vm.in_test and any(_names(source, node, word) for word in words)
        return sets_up or bindings.sets_globals(source, node)

    def _has_a_helper_that_sets(self, source: Source, node: ast.stmt | ast.expr) -> bool:
        """One in a third file is judged by its outline, which spares parsing that file."""
        if self._leads_to_a_setter(source, node, {node}):
            return True
        _, imported = self._vm.references.resolve(source, bindings.names_called_for_effect(node), own=False)
        return any(each.is_definition and not each.members[1] and "global" in each.mentions for _, each in imported)

    def _leads_to_a_setter(self, source: Source, node: ast.stmt | ast.expr, seen: set[ast.AST]) -> bool:
        """Through procedures of its own file, which are then followed too."""
        helpers = [each for each in bindings.procedures_called(source, node) if each not in seen]
        seen.update(helpers)
        leading = [
            each for each in helpers if self._sets_state(source, each) or self._leads_to_a_setter(source, each, seen)
        ]
        self._on_the_way.update(leading)
        return bool(leading)

    def _imports_plugins(self, function: Function) -> bool:
        """A procedure's own import statements, of files that add to a registry."""
        source, node = function.site
        if not isinstance(node, FunctionNode) or bindings.returns_a_value(source, node):
            return False
        imports = (each for each in statements_in(node.body) if isinstance(each, ast.Import | ast.ImportFrom))
        imported = self._vm.project.sources_run_by([item for each in imports for item in imported_by(each)], source)
        return any(map(self._vm.side_effects.may_register, imported))

    def _is_procedure_on_globals(self, function: Function) -> bool:
        is_procedure = not function.owner and not bindings.returns_a_value(*function.site)
        return is_procedure and bool(self._leads.relevance_of(function) & GLOBALS)

    def _uses_an_import_time_value(self, function: Function) -> bool:
        """Such as a temporary path, which matters only if the parent is seen to use it."""
        source, node = function.site
        names = (name for statement in self._vm.side_effects.catalogued(source) for name in statement.binds())
        return any(_reads(source, node, name) for name in names)


def _names(source: Source, node: ast.stmt | ast.expr, word: str) -> bool:
    """As an attribute, or as a name that the file has imported."""
    return word in attributes_named(source, node) or (word in source.outline.imports and _reads(source, node, word))


def _reads(source: Source, node: ast.stmt | ast.expr, name: str) -> bool:
    return may_name(source, node, name) and name in free_names(source, node)


def _is_asked_by_the_checked_file(method: Function, caller: Frame) -> bool:
    """Directly, or through other methods of its class."""
    others = (frame for frame in caller.with_callers() if frame.module.is_main or frame.owner != method.owner)
    return next(others, caller).module.is_main


def _fills_a_table_of_its_class(method: Function) -> bool:
    tables = (base.attrs.slots for cls in method.owner for base in cls.mro if isinstance(base, Class))
    shared = {name for slots in tables for name, values in slots.items() if any(map(_is_a_global, values))}
    return bool(shared) and not shared.isdisjoint(bindings.filled_attributes(*method.site))


def _is_a_getter(function: Function) -> bool:
    """A line or two without parameters, such as `get_config()`. Its caller may change the global that it gives."""
    return bindings.is_short(function.node) and not function.node.args.args


def _is_a_global(value: Value) -> bool:
    if isinstance(value, Instance):
        return bool((value.items or value.attrs).place)
    return isinstance(value, Unknown) and value.place is not None


def _is_near_the_checked_file(frame: Frame) -> bool:
    return frame.module.is_main or (frame.caller is not None and frame.caller.module.is_main)
