"""Dividing a script into what a spawned worker has to run too, and the work that it must not repeat."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from ..plans import Declined
from ..tree.syntax import Definition, is_main_guard
from ..tree.workspace import Cause
from .script import Script, TopStatement
from .steps import callees, configures_a_library, only_imports, sets_a_seed, unrepeatable_call
from .worker_reads import read_by_workers


def partition(site: Cause, script: Script, culprits: list[TopStatement]) -> tuple[set[TopStatement], set[TopStatement]]:
    """The steps to guard, and those that may stand on either side. A worker must not run `culprits`.

    Raises Declined.
    """
    return _Partition(site, script, culprits).divide()


class _Partition:
    def __init__(self, site: Cause, script: Script, culprits: list[TopStatement]) -> None:
        self._site = site
        self._script = script
        self._steps = [step for step in script.steps if not is_main_guard(step.first)]
        self._culprit = culprits[0]
        self._culprit_starts_workers = site.finding.code in ("SPN101", "SPN102")
        self._forbidden = _with_dependants(script, culprits)
        self._libraries = _library_names(site)
        self._staying: set[TopStatement] = set()

    def divide(self) -> tuple[set[TopStatement], set[TopStatement]]:
        for name in sorted(read_by_workers(self._script)):
            self._keep_for_workers(name)
        for step in self._steps:
            if (
                self._is_early(step)
                and step not in self._forbidden
                and configures_a_library(self._site, self._script, step)
            ):
                self._keep(step)
        for step in self._steps:
            if step in self._staying and not step.is_inert and step.binds | step.changes and not only_imports(step):
                self._keep_repeatable(step)
        optional = self._declarations() - self._staying
        return set(self._steps) - self._staying - optional, optional

    def _is_early(self, step: TopStatement) -> bool:
        return step.index < self._culprit.index or not self._culprit_starts_workers

    def _sources(self, step: TopStatement) -> Iterator[TopStatement]:
        """The earlier steps on whose results it depends."""
        for earlier in self._steps:
            if earlier.index < step.index and (earlier.binds | (earlier.may_change - self._libraries)) & step.reads:
                yield earlier

    def _keep(self, step: TopStatement) -> None:
        pending = [step]
        while pending:
            if (step := pending.pop()) not in self._staying:
                self._staying.add(step)
                for source in self._sources(step):
                    if source not in self._forbidden:
                        pending.append(source)
                    elif names := ((source.binds | source.changes) & step.reads) - self._libraries:
                        raise Declined(f"workers may need `{min(names)}`, which is set by code that they must not run")

    def _keep_for_workers(self, name: str) -> None:
        if name in self._libraries:
            needed = [step for step in self._steps if name in step.binds]
        else:
            setters = [step for step in self._steps if name in step.binds | step.changes]
            self._require_one_value(name, setters)
            needed = [
                step for step in self._steps if step in setters or (name in step.may_change and self._is_early(step))
            ]
        for step in needed:
            if step not in self._forbidden:
                self._keep(step)

    def _require_one_value(self, name: str, setters: list[TopStatement]) -> None:
        """A worker runs all that stays, and so has the last value, whenever it was started."""
        for step in self._forbidden.intersection(setters):
            # A def inside the training loop is rarely sent, and if it is, the second analysis says so.
            if isinstance(step.first, Definition) or not self._script.definitions(name):
                raise Declined(f"workers may read `{name}`, which is set by code that they must not run")
        if name in self._culprit.may_change and not self._culprit_starts_workers:
            raise Declined(f"workers may use `{name}`, which this statement sets up")
        if len(setters) > 1 and not self._is_early(setters[-1]) and not all(map(only_imports, setters)):
            raise Declined(f"workers may read `{name}`, which is changed again after they start")

    def _keep_repeatable(self, step: TopStatement) -> None:
        """What a worker works out again has to come out the same."""
        script = self._script
        earlier = self._steps[: self._steps.index(step)]
        seeds = [one for one in earlier if sets_a_seed(one) and one not in self._forbidden]
        for seed in seeds:
            self._keep(seed)
        since_seed = earlier[earlier.index(seeds[-1]) :] if seeds else []
        is_seeded = bool(seeds) and all(
            one in self._staying or one.is_inert or callees(script, one) == ["print"] for one in since_seed
        )
        # As for a run folder that is numbered by those that are there.
        files_change = not self._culprit_starts_workers and bool(step.binds & self._culprit.reads)
        if callee := unrepeatable_call(script, step, is_seeded, files_change):
            name = min(step.binds | step.changes)
            raise Declined(f"workers may read `{name}`, and `{callee}` would give each of them another value")

    def _declarations(self) -> set[TopStatement]:
        """What nobody would look for under a guard. Where there is one, its author has said what is work."""
        has_guard = len(self._steps) < len(self._script.steps)
        has_work_begun = False
        above = set(self._staying)
        for step in self._steps:
            is_constant = bool(step.binds) and all(name.isupper() or name.startswith("__") for name in step.binds)
            is_declaration = isinstance(step.first, Definition) or only_imports(step)
            if step.is_inert:
                belongs_above = is_declaration or is_constant or has_guard or not has_work_begun
            else:
                is_work = step.binds & self._culprit.reads or "print" in callees(self._script, step)
                belongs_above = is_declaration or (has_guard and not is_work)
            if belongs_above and step not in self._forbidden and above.issuperset(self._sources(step)):
                above.add(step)
                if not step.is_inert:  # What it does may be for the workers too.
                    self._keep(step)
            has_work_begun = has_work_begun or step not in above
        return above


def _with_dependants(script: Script, culprits: list[TopStatement]) -> set[TopStatement]:
    found = set(culprits)
    results: set[str] = set()
    for step in script.steps:
        if step in found or step.reads & results or is_main_guard(step.first):
            found.add(step)
            results |= step.binds
    return found


def _library_names(site: Cause) -> set[str]:
    """Most of what a script does to a library, such as tuning a GPU, is nothing to a worker."""
    module = site.module
    return {
        variable.name
        for variable in module.scopes.variables.values()
        if variable.is_global
        and all(
            isinstance(binding, ast.alias) and not site.workspace.is_own(module.imported_name(binding), module)
            for binding in variable.bindings
        )
    }
