"""What pytest does before it calls a test: it looks at the test's marks, and runs its set-up and fixtures."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ...index import bindings
from ...index.gate import WORKERS
from ...index.origins import Product
from ...index.products import RESULT
from ...index.questions import per_node
from ...project.sources import Source
from ...syntax import FunctionNode, find
from .. import assumptions
from ..imports import modules
from ..libraries import calls as library_calls
from ..libraries import expressions as library_expressions
from ..python import calls, classes, functions
from ..state.alternatives import parts_of, strings, union
from ..state.arguments import Arguments
from ..state.machine import Machine
from ..state.values import Class, Function, Instance, Library, Module, Values

_OWN_FIXTURES = {"monkeypatch": "pytest.MonkeyPatch", "mocker": "pytest_mock.MockerFixture"}
_HOOKS = (
    *("pytest_configure", "pytest_sessionstart"),
    *("setup_module", "setup_function", "setup_class", "setup_method", "setUpModule", "setUpClass"),
)


class Fixtures:
    """Those of one test. Each runs once."""

    def __init__(self, vm: Machine, test: Function) -> None:
        self._vm = vm
        self._test = test
        self._classes = test.original.owner
        self._methods = {name: method for cls in self._classes for name, method in classes.methods_of(cls)}
        conftests = reversed(vm.project.conftests(vm.facts.source))
        self._modules = [vm.main, *(modules.module_for(vm, vm.project.module_file(source)) for source in conftests)]
        self._values: dict[str, Values] = {}

    def set_up(self) -> None:
        """Run what may choose the start method, or skip the test, although no parameter asks for it."""
        vm = self._vm
        named = [name for mark in self._marks() for name in calls.call_special(vm, mark, "_set_up", Arguments([]))]
        for module in reversed(self._modules):
            if module.source and (tree := self._tree_if_it_matters(module)):
                for node in _unasked(module.source, tree):
                    if vm.gate.of_node(module.source, node) & WORKERS:
                        self._values[node.name] = self._run(modules.load_global(vm, module, node.name))
        for name, method in self._methods.items():
            if method is not self._test and _is_unasked(method.node) and vm.gate.of_node(*method.site) & WORKERS:
                self._values[name] = self._run((method,))
        for name in strings(tuple(named)):
            self._value_of(name)

    def arguments_for(self, function: Function) -> Arguments:
        arguments = Arguments.unknown()
        if function.qualname.rpartition(".")[2].startswith("test") or assumptions.testing.is_fixture(function.node):
            names = (parameter.arg for parameter in function.node.args.args if parameter.arg != "self")
            arguments.keywords = {name: values for name in names if (values := self._value_of(name))}
        return arguments

    def _marks(self) -> Iterator[Instance]:
        """The test's own, and those of its class and its module."""
        owners: list[Function | Class | Module] = [*self._test.layers, *self._classes, self._vm.main]
        for owner in owners:
            for value in owner.attrs.slots.get("pytestmark", ()):
                marks = parts_of(value) if isinstance(value, Instance) and value.shape else (value,)
                yield from (mark for mark in marks if isinstance(mark, Instance))

    def _value_of(self, name: str) -> Values:
        if name not in self._values:
            self._values[name] = ()  # A fixture may ask for the one that it overrides.
            self._values[name] = self._find(name)
        return self._values[name]

    def _find(self, name: str) -> Values:
        if (method := self._methods.get(name)) and assumptions.testing.is_fixture(method.node):
            return self._run((method,)) if self._matters(*method.site) else ()
        for module in self._modules:
            if (
                module.source
                and name in module.source.outline.definitions
                and (tree := modules.tree_of(self._vm, module))
            ):
                for node in reversed(tree.body):
                    if isinstance(node, FunctionNode) and node.name == name and assumptions.testing.is_fixture(node):
                        matters = self._matters(module.source, node)
                        return self._run(modules.load_global(self._vm, module, name)) if matters else ()
        return (
            library_calls.call(self._vm, Library(_OWN_FIXTURES[name]), Arguments([])) if name in _OWN_FIXTURES else ()
        )

    def _run(self, fixtures: Values) -> Values:
        vm = self._vm
        results: list[Values] = []
        for function in fixtures:
            if isinstance(function, Function):
                arguments = self.arguments_for(function)
                with library_expressions.catalogue_frame(vm, {}):  # What a library calls is always followed.
                    returned = calls.call(vm, (function,), arguments)
                for value in returned:
                    paused = value.paused if isinstance(value, Instance) else None
                    results.append(functions.resume(vm, paused, stops_at_yield=True) if paused else (value,))
        return union(*results)

    def _matters(self, source: Source, node: ast.stmt | ast.expr) -> bool:
        if self._vm.gate.of_node(source, node) & WORKERS or bindings.sets_globals(source, node):
            return True
        if any(parameter.arg in _OWN_FIXTURES for parameter in find(node, ast.arg)):
            return True
        answer = self._vm.products.ask((source, node), RESULT, lambda _: ())
        return answer.product is Product.HAZARDS or answer.has_parameters

    def _tree_if_it_matters(self, module: Module) -> ast.Module | None:
        """Most of a `conftest.py` is never parsed."""
        is_relevant = module.is_main or (module.source and self._vm.gate.of_file(module.source) & WORKERS)
        return modules.tree_of(self._vm, module) if is_relevant else None


@per_node
def _unasked(_source: Source, tree: ast.Module) -> list[FunctionNode]:
    return [node for node in tree.body if isinstance(node, FunctionNode) and _is_unasked(node)]


def _is_unasked(node: FunctionNode | ast.Lambda) -> bool:
    """A hook, or a fixture with `autouse`."""
    if isinstance(node, ast.Lambda):
        return False
    keywords = (keyword.arg for each in node.decorator_list for keyword in getattr(each, "keywords", ()))
    return node.name in _HOOKS or "autouse" in keywords
