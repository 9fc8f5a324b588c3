"""What a quick fix makes of the texts: a rewrite of `spawnsafe fix`, or a `# noqa`."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from ..checking.files import is_excluded
from ..checking.selection import lines_that_share_a_comment
from ..findings import Finding
from ..fixes.planner import Planner
from ..fixes.plans import Declined, Plan
from ..fixes.repair import Repair, State
from ..noqa import with_noqa
from ..project.roots import is_within
from ..project.workspaces import outermost_root
from ..settings import Settings
from .buffers import as_analysed, split_lines


class QuickRepair(Repair):
    """The repair of one finding, in texts that need not be saved. Its methods raise Declined."""

    def __init__(self, finding: Finding, settings: Settings, texts: Mapping[str, str]) -> None:
        root = outermost_root(os.path.dirname(finding.location.path))
        super().__init__(settings, lambda path: _is_own(path, root, settings), allow_unsafe=True)
        self._finding = finding
        self._open_texts = texts

    def plan(self) -> Plan:
        """Quick, as nothing is analysed."""
        plan = Planner({path: as_analysed(text) for path, text in self._open_texts.items()}).plan(self._finding)
        if not self._may_write(plan.path):
            raise Declined("the cause is in a file that is excluded, or not the project's")
        return plan

    def rewritten(self) -> dict[str, str]:
        """The new text of each file that changes, once a second analysis has confirmed it."""
        before = self._analysed(State(self._open_texts, {}), [self._finding.location.path])
        after = self._confirmed(before, self._finding)
        return {path: text for path, text in after.texts.items() if text != self._open_texts.get(path)}


def silenced(text: str, finding: Finding) -> str:
    """The comment goes after any backslash or multi-line string that continues the reported line."""
    lines = split_lines(text)
    index = lines_that_share_a_comment(as_analysed(text), finding.location.line)[-1] - 1
    lines[index] = re.sub(r"^[^\r\n]*", lambda line: with_noqa(line[0], finding.code), lines[index])
    return "".join(lines)


def _is_own(path: str, root: str, settings: Settings) -> bool:
    return (
        is_within(path, root)
        and "site-packages" not in Path(path).relative_to(root).parts
        and not is_excluded(path, settings)
    )
