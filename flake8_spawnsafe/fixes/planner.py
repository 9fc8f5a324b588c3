"""From a finding to the plan for it."""

from __future__ import annotations

import ast
import contextlib
import os
from collections.abc import Callable, Iterable, Mapping

from ..checking.documents import is_notebook
from ..findings import Finding
from ..settings import SettingsError
from .guard import main_guard
from .hoist import move_class, move_function, name_lambda, wrap_decorator
from .holders import attribute_error, drop_handle, lazy_handle, plain_copy, remake_value
from .plans import Declined, Plan, Safety
from .tree.workspace import Cause, Workspace

_Rewrite = Callable[[Cause], Plan | None]
_HANDLES = (drop_handle.plan, lazy_handle.plan)
_REWRITES: dict[str, tuple[_Rewrite, ...]] = {
    **dict.fromkeys(("SPN101", "SPN102", "SPN103", "SPN104"), (main_guard.plan,)),
    "SPN201": (name_lambda.plan,),
    "SPN202": (wrap_decorator.plan, move_function.plan),
    "SPN203": (move_class.plan,),
    "SPN204": (move_function.plan, move_class.plan),
    "SPN205": (remake_value.plan,),
    "SPN301": _HANDLES,
    "SPN302": (remake_value.plan, *_HANDLES),
    "SPN303": (plain_copy.plan, remake_value.plan),
    "SPN304": (attribute_error.plan,),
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

    def plan(self, finding: Finding) -> Plan:
        """Raises Declined."""
        if finding.code not in _REWRITES:
            raise Declined("this rule has no automatic fix")
        if is_notebook(finding.cause.path) or is_notebook(finding.location.path):
            raise Declined("notebooks are not rewritten")
        workspace = self.workspace(finding)
        module = workspace.module(finding.cause.path)
        if node := module.node_at(finding.cause):
            # A value that no call makes, such as a module, is reported where it is stored.
            is_store = isinstance(node, ast.Assign | ast.AnnAssign) and finding.code in ("SPN302", "SPN303")
            site = Cause(finding, (is_store and getattr(node, "value", None)) or node, module, workspace)
            try:
                for rewrite in _REWRITES[finding.code]:
                    if plan := rewrite(site):
                        return plan
            except RecursionError:
                raise Declined("the code is nested too deeply") from None
            except (OSError, SettingsError) as error:
                raise Declined(f"the rest of the project cannot be searched: {error}") from None
        raise Declined("there is no one clear rewrite for this code")


def fixable(findings: Iterable[Finding], unsaved: Mapping[str, str] | None = None) -> dict[Finding, Safety]:
    """The findings for which `spawnsafe fix` has a rewrite. It may yet withdraw one, after analysing the result."""
    planner = Planner(unsaved or {})
    marks = {}
    for finding in findings:
        try:
            with contextlib.suppress(Declined):
                marks[finding] = planner.plan(finding).safety
        except Exception:  # A fault in a rewrite must not cost users their report.
            if os.environ.get("SPAWNSAFE_RAISE"):
                raise
    return marks
