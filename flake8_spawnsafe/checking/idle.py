"""Settings that are valid and do nothing, so that a check would pass for the wrong reason."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ..rules.not_analysed import NOT_ANALYSED
from ..settings import Settings
from .selection import selected_codes


def idle_settings(settings: Settings) -> Iterator[str]:
    """One line for each. Raises SettingsError."""
    if selected_codes(settings) <= {NOT_ANALYSED.code} and not (settings.select and not settings.ignore):
        yield "select and ignore leave no rule to check"
    for ignored in settings.per_file_ignores or ():
        if not ignored.codes:
            yield f"per-file-ignores: no rule is named for {ignored.pattern!r}"
    for pattern in settings.source_roots or ():
        if not os.path.isdir(pattern):
            yield f"source-roots: no folder matches {pattern}"
    for package in settings.follow or ():
        from ..project.installed import locate  # astroid is slow to import.

        if not any(locate(package)):
            yield f"follow: the source of {package} is not installed beside spawnsafe"
