"""The command's dealings with a baseline: writing it, and counting the entries that are of no more use."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from ..checking.baseline import Baseline, BaselineEntry, Baselines, is_internal_error
from ..checking.files import is_source
from ..checking.landmarks import Landmarks
from ..checking.selection import selected_codes
from ..findings import Finding
from ..report import concise
from ..report.text import counted, printable
from ..settings import Settings, SettingsError
from .main import fail


def may_be_one(path: str) -> bool:
    """`--write-baseline train.py` is a slip that would destroy the script."""
    return bool(path) and not (os.path.isdir(path) or is_source(path) or path.lower().endswith(".toml"))


def write(file: str, findings: Sequence[Finding], named: Sequence[str], unsaved: Mapping[str, bytes]) -> int:
    """Entries for files outside the `named` paths are kept."""
    if failed := next(filter(is_internal_error, findings), None):
        return fail("check", f"no baseline was written: {concise.line(failed)}")
    path, landmarks = os.path.realpath(file), Landmarks(unsaved)
    try:
        old = Baseline.read(path)
    except SettingsError:
        old = Baseline(path)
    kept = old.entries() - old.entries_under(named)
    Baseline(path, [*kept.elements(), *(old.entry_for(finding, landmarks) for finding in findings)]).write()
    others = f", beside {kept.total():,} of other files" if kept else ""
    print(printable(f"Recorded {counted(len(findings), 'finding')} in {file}{others}."))
    return 0


def count_outdated(baselines: Baselines, named: Sequence[str], in_use: Collection[Settings]) -> int:
    """Entries that this check would have matched, had their findings still been there."""
    return sum(
        all(_is_sought(entry, settings) for settings in in_use if settings.baseline == path)
        for path, baseline in baselines.read.items()
        for matched in [Counter(entry for owner, entry in baselines.matched if owner is baseline)]
        for entry in (baseline.entries_under(named) - matched).elements()
    )


def _is_sought(entry: BaselineEntry, settings: Settings) -> bool:
    return entry.code in selected_codes(settings) and not (entry.latent and settings.proven_only)
