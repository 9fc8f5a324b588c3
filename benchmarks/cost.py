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
_TREE_SHARE = 0.2
_TREE_SHARE_OF_BUGBEAR = 1 / 3
_FILE_SHARE = 1.0
_PLAIN_FILE_SHARE = 0.15


def measure(path: str, rounds: int, has_workers: bool) -> Figure:
    # In turns, so that a busy moment on the machine falls on all alike.
    turns = [{name: flake8(packages, path).seconds for name, packages in _CHECKS.items()} for _ in range(rounds)]
    least = {name: min(turn[name] for turn in turns) for name in _CHECKS}
    ours, bugbear = ((least[name] - least["nothing"]) / least["plain"] for name in ("spawnsafe", "bugbear"))
    if os.path.isdir(path):
        bound = min(_TREE_SHARE, bugbear * _TREE_SHARE_OF_BUGBEAR)
    else:
        bound = _FILE_SHARE if has_workers else _PLAIN_FILE_SHARE
    text = f"plain flake8 takes {least['plain']:.2f} s, bugbear adds {bugbear:.0%}, spawnsafe adds {ours:.0%}"
    return Figure(path, f"{text} (at most {bound:.0%})", ours <= bound)
