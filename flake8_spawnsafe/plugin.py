"""The flake8 adapter: options in, findings out."""

from __future__ import annotations

import ast
import os
from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from flake8.options.config import load_config

from . import __version__
from .settings import Settings, SettingsError, overlay, parse_settings

if TYPE_CHECKING:
    from .analysis import Run
    from .findings import Finding

_PREFIX = "--spawnsafe-"
_OPT_IN = "SPN9"
_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "proven-only": ("report only values that are seen to reach a worker", {"action": "store_true"}),
    "target-version": ("the oldest Python to support (default: requires-python, else 3.9)", {"metavar": "3.X"}),
    "source-roots": ("more folders from which imports are looked up", {"metavar": "FOLDERS"}),
    "follow": ("installed packages whose source is read too", {"metavar": "PACKAGES"}),
    "catalog": ("catalogue files for your own loaders and handles", {"metavar": "FILES"}),
    "baseline": ("leave out the findings that `spawnsafe check --write-baseline` recorded", {"metavar": "FILE"}),
}


class Plugin:
    name = "flake8-spawnsafe"
    version = __version__

    _settings: ClassVar[Settings] = Settings()
    _is_selected: ClassVar[bool] = True
    _opt_in_selectors: ClassVar[tuple[str, ...]] = ()
    _run: ClassVar[Run | None] = None
    _checked: ClassVar[set[str]] = set()

    def __init__(self, tree: ast.Module, filename: str, lines: list[str]) -> None:
        self._tree = tree
        self._filename = filename
        self._lines = lines

    @staticmethod
    def add_options(manager: Any) -> None:
        for name, (description, details) in _OPTIONS.items():
            manager.add_option(_PREFIX + name, parse_from_config=True, default=None, help=description, **details)

    @classmethod
    def parse_options(cls, options: Namespace) -> None:
        try:
            cls._settings = _settings_from(options)._replace(disable_noqa=options.disable_noqa)
            if cls._settings.baseline:
                from .checking.baseline import Baseline

                Baseline.read(cls._settings.baseline)
        except SettingsError as error:
            raise SystemExit(f"flake8-spawnsafe: {error}") from None
        selectors = [*(options.select or ()), *(options.extend_select or ())]
        cls._is_selected = options.select is None or any(s.startswith("SPN") or "SPN".startswith(s) for s in selectors)
        # flake8's own default-ignore list is undone by any `ignore =` line, and by `--select=SPN`.
        cls._opt_in_selectors = tuple(selector for selector in selectors if selector.startswith(_OPT_IN))
        cls._run = None

    def run(self) -> Iterator[tuple[int, int, str, type]]:
        if not self._is_selected:
            return
        findings = []
        try:
            run, text = self._current_run(), "".join(self._lines)
            findings = run.check(self._filename, text, self._tree)
            if (settings := run.settings_for(self._filename)).baseline:
                findings = self._new(findings, text, settings)
        except SettingsError as error:
            yield 1, 0, f"SPN001 not analysed: {error}; fix: correct that setting", type(self)
        for finding in findings:
            if not finding.code.startswith(_OPT_IN) or finding.code.startswith(self._opt_in_selectors):
                place = finding.location
                yield place.line, place.column - 1, f"{finding.code} {finding.message}", type(self)

    def _new(self, findings: list[Finding], text: str, settings: Settings) -> list[Finding]:
        from .checking.baseline import Baselines
        from .checking.selection import unsilenced

        # A finding that flake8 is going to drop must not use up the entry of another.
        live = findings if settings.disable_noqa else unsilenced(findings, text)
        new = Baselines({os.path.realpath(self._filename): text}).new(live, settings.baseline)
        return [finding for finding in findings if finding in new or finding not in live]

    def _current_run(self) -> Run:
        from .analysis import Run

        cls = type(self)
        # An editor parses the options for each check, which renews the run. Other long-lived hosts repeat a file.
        if cls._run is None or self._filename in cls._checked:
            cls._run, cls._checked = Run(cls._settings), set()
        cls._checked.add(self._filename)
        return cls._run


def _settings_from(options: Namespace) -> Settings:
    """A path on the command line is relative to the working directory, and one in a config file to that file."""
    raw = {name: getattr(options, f"spawnsafe_{name.replace('-', '_')}") for name in _OPTIONS}
    if not (raw["source-roots"] or raw["catalog"] or raw["baseline"]):
        return parse_settings(raw, os.curdir, _PREFIX)
    config, folder = load_config(options.config, options.append_config, isolated=options.isolated)
    written = {value for _, value in config.items("flake8")} if config.has_section("flake8") else set()
    from_file = {name: raw.pop(name) for name in _OPTIONS if raw[name] in written}
    return overlay(parse_settings(raw, os.curdir, _PREFIX), parse_settings(from_file, folder, _PREFIX))
