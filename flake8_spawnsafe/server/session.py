"""The open files and their findings, with all that can be kept from one edit to the next."""

from __future__ import annotations

import contextlib
import os
from typing import NamedTuple

from ..analysis import Run
from ..checking.baseline import Baselines
from ..checking.checker import analyse_file, not_analysed
from ..checking.documents import READ_ERRORS, Document
from ..checking.files import is_excluded
from ..checking.idle import idle_settings
from ..findings import Finding
from ..settings import Settings, SettingsError
from .buffers import Buffer, as_analysed
from .disk import DiskWatch

# The unsaved texts that a check sees in place of imported files.
_View = frozenset[tuple[str, str]]
# A run remembers something of each text that it has checked. Beginning anew costs one slower check.
_CHECKS_PER_RUN = 100


class _Result(NamedTuple):
    view: _View
    text: str
    findings: list[Finding]
    """Also those in the baseline."""


class Session:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.buffers: dict[str, Buffer] = {}
        """By URI, with the one that was opened or edited last at the end."""
        self.warnings: dict[str, None] = {}
        self._disk = DiskWatch()
        self._runs: dict[_View, Run] = {}
        self._results: dict[str, _Result] = {}
        self._checks = 0

    def open(self, uri: str, path: str, text: str, version: int) -> None:
        self.close(uri)
        self.buffers[uri] = Buffer(uri, os.path.realpath(path), text, version)

    def change(self, uri: str, text: str, version: int) -> None:
        self.buffers[uri] = self.buffers.pop(uri)
        self.buffers[uri].change(text, version)

    def close(self, uri: str) -> None:
        self.buffers.pop(uri, None)
        self._results.pop(uri, None)

    def note_change(self, name: str) -> None:
        """Modules are watched anyway. A training run writes many JSON files, so only those that code names count."""
        texts = [*self.texts().values(), *(source.text for source in self._disk.cache.sources())]
        if not name.endswith((".py", ".json")) or (name.endswith(".json") and any(name in text for text in texts)):
            self._forget()

    def _forget(self) -> None:
        self._runs.clear()
        self._results.clear()

    def buffer_at(self, path: str) -> Buffer | None:
        return next((buffer for buffer in reversed(self.buffers.values()) if buffer.path == path), None)

    def texts(self) -> dict[str, str]:
        """Of the open files, by path, as they are checked."""
        return {buffer.path: buffer.checked_text for buffer in self.buffers.values()}

    def findings(self, buffer: Buffer) -> list[Finding]:
        """What `spawnsafe check --force-exclude` would report if all were saved."""
        if self._disk.has_changed():
            self._forget()
        try:
            if is_excluded(buffer.path, self.settings):
                return []
            # A check may be the first to import an unsaved file, and then has to be made again.
            while (result := self._results.get(buffer.uri)) is None or not self._is_current(result, buffer):
                self._results[buffer.uri] = self._check(buffer)
            baseline = self._run(result.view).settings_for(buffer.path).baseline
            return Baselines(self.texts()).new(result.findings, baseline)
        except SettingsError as error:
            self._forget()
            return [not_analysed(buffer.path, f"not analysed: {error}", "correct that setting")]

    def _is_current(self, result: _Result, buffer: Buffer) -> bool:
        return result.text == buffer.checked_text and result.view == self._view(buffer)

    def _check(self, buffer: Buffer) -> _Result:
        self._checks += 1
        if self._checks % _CHECKS_PER_RUN == 0:
            self._runs.clear()
        view = self._view(buffer)
        run = self._run(view)
        findings = analyse_file(run, buffer.path, buffer.checked_text).findings
        self._disk.note_check(buffer.path, run.project_of(buffer.path))
        self.warnings.update(dict.fromkeys(idle_settings(run.settings_for(buffer.path))))
        return _Result(view, buffer.checked_text, findings)

    def _view(self, checked: Buffer) -> _View:
        """Files that nothing imports are left out, so that typing in a script disturbs no other check."""
        others = (buffer for buffer in self.buffers.values() if buffer.path != checked.path)
        texts = ((other.path, as_analysed(other.checked_text)) for other in others if other.path in self._disk.imported)
        return frozenset((path, text) for path, text in texts if text != _saved_text(path))

    def _run(self, view: _View) -> Run:
        """Two are kept: that of the file being edited, and one for the files that import it."""
        if view not in self._runs:
            edited = self._view(next(reversed(self.buffers.values())))
            self._runs = {kept: run for kept, run in self._runs.items() if kept == edited}
            self._disk.cache.forget_notes()
            self._runs[view] = Run(self.settings, dict(view))
        return self._runs[view]


def _saved_text(path: str) -> str | None:
    with contextlib.suppress(*READ_ERRORS):
        return Document.load(path).text
    return None
