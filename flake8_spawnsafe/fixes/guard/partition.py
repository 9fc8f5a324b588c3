"""Dividing a script into what a spawned worker has to run too, and the work that it must not repeat.

Each statement that may set what workers read stays outside the guard, and has to be repeatable.
"""

from __future__ import annotations

import ast
import contextlib
import sys
from collections.abc import Iterator

from ...catalog.rewrites import is_known, is_known_method
from ...syntax import is_main_guard
from ..plans import Declined
from ..tree.calls import call_given, call_of
from ..tree.effects import is_store, library_names, may_be_none
from ..tree.imports import is_star_import, package_of
from ..tree.module import ParsedFile
from ..tree.scopes import Variable
from ..tree.syntax import Definition, Import, called_method, closure, last_name
from ..tree.workspace import Cause
from .repeating import objection
from .script import Script, TopStatement, globals_in
from .workers import read_by_workers, run_by_workers, starters

_PASS_IT = "pass it to them as an argument or with initializer=, then add the guard"
_SET_IT_UP = "repeat that in initializer= or worker_init_fn=, then add the guard"


class Partition:
    def __init__(self, cause: Cause, script: Script, culprits: list[TopStatement]) -> None:
        """A worker must not run `culprits`. Raises Declined."""
        self._script = script
        self._workspace = script.workspace
        self._forbidden = {*culprits, *(step for step in script.steps if is_main_guard(step.first))}
        self._is_loader = cause.finding.code == "SPN101"
        self._worker_nodes = run_by_workers(script)
        starting = culprits if cause.finding.code in ("SPN101", "SPN102") else []
        self._starters = starters(script, starting, self._worker_nodes) or script.steps[-1:]
        self._early = script.steps[: self._starters[-1].index + 1]
        """What comes later can make no difference to a worker."""
        self._first_start = (starting or self._starters)[0]
        self.staying: set[TopStatement] = set()

        for variable in read_by_workers(script, self._worker_nodes):
            self._keep_for_workers(variable)
        self._keep_libraries_as_they_are()
        self.optional = self._declarations() - self.staying
        """They may stand on either side."""
        self.work = {step for step in script.steps if not is_main_guard(step.first)} - self.staying - self.optional

    def _keep_for_workers(self, variable: Variable) -> None:
        setters = [step for step in self._script.setters(variable) if step in self._early]
        # A worker misses these aloud, and the second analysis says so.
        is_definition = all(isinstance(one, Definition | ast.alias) for one in variable.bindings)
        if all(step in self._forbidden and (is_definition or is_main_guard(step.first)) for step in setters):
            if any(variable in step.binds for step in setters) and self._is_bound_only_by(variable, setters):
                return
        if len(setters) > 1 and setters[-1].index > self._first_start.index and not setters[-1].only_imports:
            raise Declined(f"workers may read `{variable.name}`, which is changed again after they start; {_PASS_IT}")
        for step in setters:
            self._keep(step, f"workers may read `{variable.name}`", _PASS_IT)

    def _is_bound_only_by(self, variable: Variable, steps: list[TopStatement]) -> bool:
        return all(any(binding in step.nodes for step in steps) for binding in variable.bindings)

    def _keep(self, wanted: TopStatement, why: str, advice: str) -> None:
        """The statement stays outside, with all that it depends on, or else nothing changes."""
        needed = [] if wanted in self.staying else closure([wanted], self._sources)
        for step in sorted(set(needed) - self.staying, key=lambda step: step.index):
            if step in self._forbidden:
                place = self._workspace.cite(step.first)
                raise Declined(f"{why}, which is set by code that they must not run: {place}; {advice}")
            later = [other for other in self._early[step.index + 1 :] if other not in needed]
            if reason := objection(self._script, step, later) or self._unseeded(step):
                raise Declined(f"{why}, and {reason}; {advice}")
        self.staying.update(needed)

    def _sources(self, step: TopStatement) -> Iterator[TopStatement]:
        if step in self._forbidden:
            return
        for variable in step.reads:
            yield from (one for one in self._script.setters(variable) if one.index < step.index)
        # What it keeps a hold of may change later.
        held = (node for node in step.own_nodes if isinstance(node, ast.Name) and self._may_be_held(node))
        for variable in step.reads.intersection(globals_in(self._workspace, held)) if step.binds else ():
            changers = (one for one in self._script.changers(variable) if one in self._early)
            yield from (one for one in changers if not self._script.has_its_own(one, variable))
        for _, name in step.uses("drawing"):
            yield from self._since_the_seed(name, step)

    def _may_be_held(self, read: ast.Name) -> bool:
        """Even a copy holds the same items, and a method may give a view."""
        call = call_given(self._workspace, read)
        is_counted = call and self._workspace.library_name(call.func) == "builtins.len"
        return not (is_counted or isinstance(self._workspace.parent(read), ast.Compare))

    def _since_the_seed(self, name: str, step: TopStatement) -> list[TopStatement]:
        """The last seed of this name's package, and the statements after it that may draw numbers."""
        steps = self._script.steps[: step.index + 1]
        seeds = [one for one in steps if any(_package(seed) == _package(name) for _, seed in one.uses("seeding"))]
        if not seeds or is_known(name, "generator"):
            return []
        others = (one for one in steps[seeds[-1].index :] if not one.does_only("pure", "reading", "showing"))
        return [seeds[-1], *(one for one in others if one is not step)]

    def _unseeded(self, step: TopStatement) -> str:
        for node, name in step.uses("drawing", "generator", "seeding"):
            call = call_of(self._workspace, node)
            seeds = [*call.args, *(one.value for one in call.keywords)] if call else []
            has_seed = seeds and not may_be_none(self._workspace, seeds[0])
            if not (has_seed if is_known(name, "generator", "seeding") else self._since_the_seed(name, step)):
                return f"{self._workspace.cite(node)} would give each of them another value"
        return ""

    def _keep_libraries_as_they_are(self) -> None:
        workspace = self._workspace
        names = [name for _, name in library_names(workspace, self._worker_nodes)]
        packages = set(map(_package, [*names, *(name for step in self.staying for _, name in step.library_names)]))
        for step in self._early:
            for node, name in step.library_names:
                redirects = name in ("sys.stderr", "sys.stdout") and is_store(node) and "builtins.print" in names
                if redirects or (_package(name) in packages and self._may_set_up(node, name)):
                    self._keep(step, f"workers may rely on what {workspace.cite(node)} sets up", _SET_IT_UP)
            for way in filter(self._opens_a_namespace, step.nodes):
                self._keep(step, f"workers may read what is set through {workspace.cite(way)}", _PASS_IT)
            if any(_package(name) in packages for _, name in step.uses("sharing")):
                for variable in step.binds:
                    self._keep_for_workers(variable)
            is_before_an_import = any(later.only_imports for later in self._early[step.index :])
            if step.uses("setting") or (step.uses("inherited") and is_before_an_import):
                with contextlib.suppress(Declined):
                    self._keep(step, "", "")
            if step.only_imports and any(map(self._may_be_needed, step.own_nodes)):
                self._keep(step, "workers may need what it imports", _SET_IT_UP)
        # A loader seeds its workers, and `random` seeds itself after a fork.
        for name in (name for name in names if is_known(name, "drawing") and _package(name) != "random"):
            for step in () if self._is_loader else self._since_the_seed(name, self._starters[-1]):
                self._keep(step, f"workers draw from the seeded `{name}`", "seed it in each worker, then add the guard")

    def _may_set_up(self, node: ast.expr, name: str) -> bool:
        """Outside the standard library, a call whose result is used is taken to set up nothing."""
        workspace = self._workspace
        if is_known(name, "setting", "inherited", "tuning"):
            return is_known(name, "setting")
        call = call_of(workspace, node)
        whole: ast.AST = call or node
        while isinstance(parent := workspace.parent(whole), ast.Attribute | ast.Subscript) and parent.value is whole:
            whole = call_of(workspace, parent) or parent
        if is_store(whole) or (whole is not call and is_known_method(called_method(whole), "changing")):
            return _package(name) != "builtins" and not is_known(name, "reading")
        is_here = workspace.module_of(node) is self._script.module
        is_standard = call is not None and is_here and _package(name) in sys.stdlib_module_names
        is_doubtful = is_standard or (isinstance(parent, ast.Expr) and (is_here or whole is call))
        return is_doubtful and not is_known(name, "pure", "reading", "passing")

    def _opens_a_namespace(self, node: ast.AST) -> bool:
        """Through it, a global of the project may be set without being named as one."""
        workspace = self._workspace
        if not isinstance(node, ast.Name) or workspace.module_of(node) is not self._script.module:
            return False
        parent = workspace.parent(node)
        if isinstance(workspace.resolve(node), ParsedFile):
            is_set = is_store(parent) and not workspace.resolve(parent)
            return (
                is_set
                or last_name(parent) == "__dict__"
                or last_name(getattr(parent, "func", None)) in ("setattr", "vars")
            )
        is_asked = isinstance(taken := workspace.parent(parent), ast.Subscript) and not is_store(taken)
        return workspace.library_name(node) in ("builtins.globals", "builtins.exec") and not is_asked

    def _may_be_needed(self, node: ast.AST) -> bool:
        """An import of the project's own may fill a registry."""
        is_own = isinstance(node, Import) and self._workspace.is_own(package_of(node) or ".", self._script.module)
        return is_own or is_star_import(node)

    def _declarations(self) -> set[TopStatement]:
        """What nobody would look for under a guard. Where there is one, constants stay above it."""
        steps = self._script.steps
        has_guard = any(is_main_guard(step.first) for step in steps)
        has_work_begun = False
        above = set(self.staying)
        for step in steps:
            names = [variable.name for variable in step.binds]
            is_constant = bool(names) and all(name.isupper() or name.startswith("__") for name in names)
            is_declaration = isinstance(step.first, Definition) or step.only_imports
            may_do_more = is_declaration or has_guard or step.uses("tuning")
            is_harmless = step.is_inert or (may_do_more and not objection(self._script, step, []))
            belongs_above = is_declaration or is_constant or has_guard
            if is_harmless and not belongs_above and not has_work_begun:
                # What is filled later belongs with the statements that fill it.
                belongs_above = not any(map(self._script.changers, step.binds))
            earlier = (one for read in step.reads for one in self._script.setters(read) if one.index < step.index)
            if belongs_above and is_harmless and step not in self._forbidden and above.issuperset(earlier):
                above.add(step)
            has_work_begun = has_work_begun or step not in above
        return above


def _package(name: str) -> str:
    return name.partition(".")[0]
