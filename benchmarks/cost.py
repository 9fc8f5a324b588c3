"""What the plugin adds to a cold flake8 run, beside what flake8-bugbear adds. Needs flake8-bugbear."""

from __future__ import annotations

import os

from .measuring import Figure, flake8

_CHECKS = {
    "nothing": (),
    "plain": ("mccabe", "pycodestyle", "pyflakes"),
    "bugbear": ("flake8-bugbear",),
    "spawnsafe": ("flake8-spawnsafe",),
}
_MEGABYTES = 400
_TREE_SHARE = 0.75
_FILE_SHARE = 1.0
_PLAIN_FILE_SHARE = 0.15


def measure(path: str, rounds: int, has_workers: bool) -> Figure:
    # In turns, so that a busy moment on the machine falls on all alike.
    turns = [{name: flake8(packages, path) for name, packages in _CHECKS.items()} for _ in range(rounds)]
    least = {name: min(turn[name].seconds for turn in turns) for name in _CHECKS}
    ours, bugbear = ((least[name] - least["nothing"]) / least["plain"] for name in ("spawnsafe", "bugbear"))
    file_share = _FILE_SHARE if has_workers else _PLAIN_FILE_SHARE
    bound = min(_TREE_SHARE, bugbear) if os.path.isdir(path) else file_share
    text = f"plain flake8 takes {least['plain']:.2f} s, bugbear adds {bugbear:.0%}, spawnsafe adds {ours:.0%}"
    peak = max(turn["spawnsafe"].megabytes for turn in turns)
    text += f" (at most {bound:.0%}) or {least['spawnsafe'] - least['nothing']:.2f} s"
    return Figure(path, f"{text}, and peaks at {peak} MB (at most {_MEGABYTES})", ours <= bound and peak <= _MEGABYTES)
