"""Where the time of one cold check goes."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from . import sampling
from .measuring import Figure, python


def measure(path: str) -> Iterator[Figure]:
    usage = python(Path(sampling.__file__).read_text(encoding="utf-8"), [path], {})
    phases: dict[str, float] = json.loads(usage.lines[-1])
    total = sum(phases.values())
    yield Figure(path, f"{total:.2f} s, {usage.megabytes} MB", within_bound=True)
    for phase, seconds in phases.items():
        yield Figure(f"  {phase}", f"{seconds:.2f} s, {seconds / total:.0%}", within_bound=True)
