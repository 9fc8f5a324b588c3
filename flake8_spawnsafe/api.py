"""The public API: paths or source in, findings out. Every other module of the package is internal."""

from __future__ import annotations

import os

from .analysis import Run
from .checking.baseline import Baselines
from .checking.checker import analyse_file
from .checking.documents import CellLocation
from .checking.files import find_files
from .checking.parallel import check_files
from .findings import Finding, Location, Step
from .settings import Settings, SettingsError, parse_settings

__all__ = ["CellLocation", "Finding", "Location", "SettingsError", "Step", "check_paths", "check_source"]


def check_paths(*paths: str | os.PathLike[str], **settings: object) -> list[Finding]:
    """The findings that `spawnsafe check` gives for these files and folders, in order of path and position.

    Settings are those of `[tool.spawnsafe]`, such as `select=["SPN3"]` or `proven_only=True`, and take their place.
    Raises SettingsError for a wrong one, and OSError for a path that is missing.
    """
    parsed = _parse(settings)
    files = find_files([os.fspath(path) for path in paths], parsed)
    return [finding for findings in check_files(files, parsed, jobs=1) for finding in findings]


def check_source(source: str | bytes, path: str | os.PathLike[str] = "stdin", **settings: object) -> list[Finding]:
    """The findings in `source`, as if it were saved at `path`, from where its imports and settings are looked up.

    For a path that ends in `.ipynb`, the source is the notebook's JSON. Raises SettingsError.
    """
    run, path = Run(_parse(settings)), os.path.realpath(path)
    return Baselines({path: source}).new(analyse_file(run, path, source).findings, run.settings_for(path).baseline)


def _parse(settings: dict[str, object]) -> Settings:
    return parse_settings(settings, os.getcwd(), "")
