"""Rewriting in memory, one finding at a time, and keeping what a second analysis confirms."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..analysis import Run
from ..checking.documents import READ_ERRORS, Document, is_notebook
from ..checking.selection import wanted
from ..findings import Finding, Location
from ..settings import Settings
from .editing.editor import apply
from .planner import Planner, silent_beside
from .plans import Declined, Plan, Safety
from .saving import Original

# A lambda may capture a lambda, which the analysis sees only once the first has become a partial.
_FOLLOW_UPS = 8


@dataclass(frozen=True)
class Fixed:
    code: str
    path: str
    """Of the file that was rewritten."""
    summary: str


@dataclass(frozen=True)
class State:
    texts: Mapping[str, str]
    """Of the files that were rewritten, with their own line ends."""
    findings: Mapping[str, list[Finding]]
    """By checked file, whether wanted or not."""
    fixed: tuple[Fixed, ...] = ()
    unjudged: Mapping[str, int] = field(default_factory=dict)
    """By checked file, how many values go to workers unseen."""


class Repair:
    def __init__(self, settings: Settings, may_write: Callable[[str], bool], allow_unsafe: bool) -> None:
        self.originals: dict[str, Original] = {}
        self._settings = settings
        self._may_write = may_write
        self._allow_unsafe = allow_unsafe
        self._unsaved: dict[str, str] = {}
        self._planner = Planner(self._unsaved)
        self._state = State({}, {})
        self._reasons: dict[Finding, str] = {}
        self._skipped: list[Finding] = []

    @property
    def texts(self) -> Mapping[str, str]:
        return self._state.texts

    @property
    def fixed(self) -> tuple[Fixed, ...]:
        return self._state.fixed

    @property
    def left(self) -> list[tuple[Finding, str]]:
        """The findings that remain, each with the reason."""
        left = [(self._addressed(finding), self._reasons[finding]) for finding in self._wanted(self._state)]
        left += [(finding, "the file could not be analysed") for finding in self._skipped]
        return sorted(left, key=lambda pair: pair[0].location)

    def _addressed(self, finding: Finding) -> Finding:
        path = finding.location.path
        return Document.load(path, self._original(path).content).addressed(finding) if is_notebook(path) else finding

    def run(self, findings: Sequence[Finding]) -> None:
        """Fix what can be fixed in the files that have these findings."""
        skipped = {one.location.path for one in findings if one.code == "SPN001"}
        self._skipped = [finding for finding in findings if finding.location.path in skipped]
        self._state = self._analysed(self._state, {finding.location.path for finding in findings} - skipped)
        # One rewrite may clear the way for another, which a second run must not be left to find.
        earlier = None
        while self._state is not earlier:
            earlier = self._state
            self._try_each()

    def _try_each(self) -> None:
        self._reasons.clear()
        pending = self._pending()
        while pending:
            try:
                self._state = self._confirmed(self._state, pending[0])
            except Declined as reason:
                self._reasons[pending.pop(0)] = str(reason)
            else:
                pending = self._pending()

    def _pending(self) -> list[Finding]:
        """Guards come first: what a function has to be given depends on what stands under one."""
        untried = (finding for finding in self._wanted(self._state) if finding not in self._reasons)
        return sorted(untried, key=lambda finding: (finding.code, finding.cause, finding.location))

    def _wanted(self, state: State) -> list[Finding]:
        run = Run(self._settings)
        return [
            finding
            for path, findings in state.findings.items()
            for finding in wanted(findings, self._text(state, path), run.settings_for(path))
        ]

    def _confirmed(self, before: State, finding: Finding) -> State:
        after = self._rewritten(before, finding)
        first_objection = None
        for follow_ups in range(_FOLLOW_UPS, -1, -1):
            surplus = self._surplus(before, after, finding)
            if surplus is None:
                return after
            is_same = self._identity(after, surplus) == self._identity(before, finding)
            first_objection = first_objection or _objection(surplus, is_same)
            is_another_start = surplus.code == "SPN401"  # Each pool that reads the global needs a rewrite.
            if (is_same and not is_another_start) or not follow_ups or surplus not in self._wanted(after):
                break
            try:
                after = self._rewritten(after, surplus)
            except Declined:
                break
        raise Declined(first_objection)

    def _rewritten(self, state: State, finding: Finding) -> State:
        self._unsaved.clear()
        self._unsaved.update({changed: self._text(state, changed) for changed in state.texts})
        others = self._wanted(state)
        plan = self._planner.plan(finding, others)
        path = plan.path
        for silent in silent_beside(finding, others):
            raise Declined(f"the program would then run, and give wrong results in silence; mend {silent.code} first")
        if not self._may_write(path):
            raise Declined("the cause is in a file outside the given paths")
        if plan.safety is Safety.UNSAFE and not self._allow_unsafe:
            raise Declined("the fix is unsafe; --unsafe-fixes applies it")
        if self._planner.workspace(finding).text(path) != self._text(state, path):
            raise Declined("the file changed while it was being fixed")
        text = apply(state.texts.get(path) or self._original(path).text, plan.edits)
        # A rewrite changes a value on its way to the workers, so only files that saw the value can see the change.
        watchers = {checked for checked, found in state.findings.items() if any(_cites(one, path) for one in found)}
        after = self._analysed(replace(state, texts={**state.texts, path: text}), {path, *watchers})
        return replace(after, fixed=(*state.fixed, *self._mended(state, after, finding, plan)))

    def _mended(self, before: State, after: State, finding: Finding, plan: Plan) -> list[Fixed]:
        """One rewrite may mend several causes, as when a class holds two handles."""
        summary = plan.summary
        is_unjudged = any(after.unjudged[path] > count for path, count in before.unjudged.items())
        if plan.newly_sent and (is_unjudged or finding.latent):
            names = ", ".join(f"`{name}`" for name in plan.newly_sent)
            summary += f"; {names} must now pickle, which could not be checked: try `spawnsafe run`"
        old, new = _by_cause(self._wanted(before)), _by_cause(self._wanted(after))
        gone = Counter((code, cause.path) for code, cause in old) - Counter((code, cause.path) for code, cause in new)
        gone[finding.code, finding.cause.path] -= 1
        return [
            Fixed(finding.code, plan.path, summary),
            *(Fixed(code, plan.path, "by the same rewrite") for code, _ in gone.elements()),
        ]

    def _analysed(self, state: State, paths: Iterable[str]) -> State:
        run = Run(self._settings, {path: self._text(state, path) for path in state.texts})
        analyses = {path: run.analyse(path, self._text(state, path)) for path in sorted(paths)}
        found = {path: analysis.findings for path, analysis in analyses.items()}
        unjudged = {path: sum(gap.kind == "hand-over" for gap in one.gaps) for path, one in analyses.items()}
        return replace(state, findings={**state.findings, **found}, unjudged={**state.unjudged, **unjudged})

    def _surplus(self, before: State, after: State, mended: Finding) -> Finding | None:
        """A finding that should not be there after the rewrite."""
        unseen = after.findings.keys() - before.findings.keys()
        old = _by_cause(_all(self._analysed(before, unseen) if unseen else before))
        del old[mended.code, mended.cause]
        allowed = Counter((code, cause.path) for code, cause in old)
        new = list(_by_cause(_all(after)).values())
        present = Counter((finding.code, finding.cause.path) for finding in new)
        suspects = [finding for finding in new if (finding.code, finding.cause.path) in present - allowed]
        known = {self._identity(before, finding) for finding in old.values()}
        return min(suspects, key=lambda finding: self._identity(after, finding) in known, default=None)

    def _identity(self, state: State, finding: Finding) -> tuple[str, str, str]:
        """What stays the same when the cause moves to another line."""
        cause = finding.cause
        line = self._text(state, cause.path).split("\n")[cause.line - 1]
        return finding.code, cause.path, line[cause.column - 1 :]

    def _text(self, state: State, path: str) -> str:
        """As the analysis takes it."""
        if is_notebook(path):
            return Document.load(path, state.texts.get(path) or self._original(path).content).text
        return re.sub(r"\r\n?", "\n", state.texts.get(path) or self._original(path).text)

    def _original(self, path: str) -> Original:
        if path not in self.originals:
            try:
                self.originals[path] = Original.read(path)
            except READ_ERRORS as error:
                raise OSError(f"{path} changed while it was being fixed: {error}") from None
        return self.originals[path]


def _all(state: State) -> list[Finding]:
    return [finding for found in state.findings.values() for finding in found]


def _by_cause(findings: Iterable[Finding]) -> dict[tuple[str, Location], Finding]:
    return {(finding.code, finding.cause): finding for finding in findings}


def _cites(finding: Finding, path: str) -> bool:
    places = (finding.cause, finding.location, *(step.location for step in finding.route))
    return any(place.path == path for place in places)


def _objection(finding: Finding, is_same: bool) -> str:
    if is_same:
        return "the rewrite would not be enough"
    return f"the rewrite would lead to {finding.code}: {finding.problem}"
