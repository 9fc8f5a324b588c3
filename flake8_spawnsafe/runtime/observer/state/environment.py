"""Notices a worker reading an environment variable that the parent has set to something else."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable

from .. import patching, places
from ..records import Problem

# The user's last line that changed each variable.
_changed_at: dict[str, list[str]] = {}


def install() -> None:
    for method in ("__setitem__", "__delitem__"):
        patching.watch(os, f"_Environ.{method}", after=lambda _, environ, name, *value: _note_change(name))


def _note_change(name: str) -> None:
    if frames := places.users_frames(places.current_stack()):
        _changed_at[_canonical(name)] = places.cite_stack("set", frames)[:1]


def _canonical(name: str) -> str:
    return os.fsdecode(name).upper() if sys.platform == "win32" else os.fsdecode(name)


def outline() -> dict[str, tuple[str | None, list[str]]]:
    return {name: (os.environ.get(name), cited) for name, cited in _changed_at.copy().items()}


def compare(in_parent: dict[str, tuple[str | None, list[str]]], report: Callable[[Problem], None]) -> None:
    stale = {name: cited for name, (value, cited) in in_parent.items() if os.environ.get(name) != value}
    set_on_import = _changed_at.copy()
    _changed_at.clear()

    def check(_: object, name: str) -> None:
        name = _canonical(name)
        if name not in stale or name in _changed_at:
            return
        stack = places.current_stack()
        is_copy = any(places.name_of(frame) in ("os.copy", "collections.abc.__iter__") for frame, _ in stack)
        if is_copy or not places.users_frames(stack):
            return
        cited = places.cite_stack("read", stack)[:1] + stale.pop(name)
        if name not in set_on_import:
            text = f"the environment variable {name} was changed after the fork server started, so workers miss it"
            report(Problem("SPN404", text, cited))
        elif set_on_import[name] != cited[1:]:
            text = f"the environment variable {name} is set back as each worker imports the program"
            report(Problem("SPN401", text, cited, "use os.environ.setdefault at the top level"))

    if stale:
        patching.watch(os, "_Environ.__getitem__", before=check)
