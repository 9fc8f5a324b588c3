"""From a finding to the plan for it."""

from __future__ import annotations

import ast
import contextlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from ..checking.documents import is_notebook
from ..findings import Finding
from ..settings import SettingsError
from .guard import main_guard
from .hoist import move_class, move_function, name_lambda, private_method, wrap_decorator
from .holders import attribute_error, pickling_hooks, plain_copy
from .plans import Declined, Plan, Safety
from .state import pass_global
from .tree.workspace import Cause, Workspace

_REWRITES: dict[str, tuple[Callable[[Cause], Plan | None], ...]] = {
    **dict.fromkeys(("SPN101", "SPN102", "SPN103", "SPN104"), (main_guard.plan,)),
    "SPN201": (name_lambda.plan,),
    "SPN202": (wrap_decorator.plan, move_function.plan),
    "SPN203": (move_class.plan,),
    "SPN204": (move_function.plan, move_class.plan),
    "SPN205": (private_method.plan, pickling_hooks.plan),
    "SPN301": (pickling_hooks.plan,),
    "SPN302": (pickling_hooks.plan,),
    "SPN303": (plain_copy.plan, pickling_hooks.plan),
    "SPN304": (attribute_error.plan,),
    "SPN401": (main_guard.plan_for_a_line_outside, pass_global.plan),
}


class Planner:
    def __init__(self, unsaved: Mapping[str, str]) -> None:
        """`unsaved` gives texts in place of what is on disk, and may change between calls."""
        self._unsaved = unsaved
        self._workspaces: dict[str, Workspace] = {}

    def workspace(self, finding: Finding) -> Workspace:
        if finding.root not in self._workspaces:
            self._workspaces[finding.root] = Workspace(finding.root, self._unsaved)
        return self._workspaces[finding.root]

    def plan(self, finding: Finding, others: Sequence[Finding] = ()) -> Plan:
        """The plan may mend some of `others` too. Raises Declined."""
        if finding.code not in _REWRITES:
            raise Declined("this rule has no automatic fix")
        if is_notebook(finding.cause.path):
            raise Declined("notebooks are not rewritten")
        try:
            plan = self._first_plan(finding, others)
        except Declined:
            raise
        except RecursionError:
            raise Declined("the code is nested too deeply") from None
        except (OSError, SettingsError) as error:
            raise Declined(f"the rest of the project cannot be searched: {error}") from None
        except Exception as error:  # A fault in one rewrite must not cost users their report, or their other fixes.
            if os.environ.get("SPAWNSAFE_RAISE"):
                raise
            raise Declined(f"internal error ({error!r}); please report it") from None
        if is_notebook(plan.path):
            raise Declined("notebooks are not rewritten")
        return plan

    def _first_plan(self, finding: Finding, others: Sequence[Finding]) -> Plan:
        workspace = self.workspace(finding)
        workspace.refresh()
        module = workspace.module(finding.cause.path)
        if node := module.node_at(finding.cause):
            # A value that no call makes, such as a module, is reported where it is stored.
            is_store = isinstance(node, ast.Assign | ast.AnnAssign) and finding.code in ("SPN302", "SPN303")
            cause = Cause(finding, (is_store and getattr(node, "value", None)) or node, module, workspace, others)
            for rewrite in _REWRITES[finding.code]:
                if plan := rewrite(cause):
                    return replace(plan, path=plan.path or module.path)
        raise Declined("there is no one clear rewrite for this code")


def silent_beside(finding: Finding, others: Sequence[Finding]) -> list[Finding]:
    """The faults that raise no error, in the programs that this one's error stops."""

    def is_silent(one: Finding) -> bool:
        return one.code.startswith("SPN4") and not one.error

    programs = {one.location.path for one in others if (one.code, one.cause) == (finding.code, finding.cause)}
    silent = [one for one in others if is_silent(one) and one.location.path in programs]
    return [] if is_silent(finding) else silent


def fixable(findings: Iterable[Finding], unsaved: Mapping[str, str] | None = None) -> dict[Finding, Safety]:
    """The findings for which `spawnsafe fix` has a rewrite. It may yet withdraw one, after analysing the result."""
    planner, others = Planner(unsaved or {}), list(findings)
    marks = {}
    for finding in others:
        with contextlib.suppress(Declined):
            marks[finding] = planner.plan(finding, others).safety
    waiting = {finding: silent_beside(finding, others) for finding in marks}
    return {
        finding: Safety.UNSAFE if silent else marks[finding]
        for finding, silent in waiting.items()
        if all(one in marks for one in silent)
    }
