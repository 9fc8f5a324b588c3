"""What the hook takes for a commit of one file, beside a check of the whole repository."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from .measuring import Figure, python

_COMMAND = "from flake8_spawnsafe.cli.main import main; raise SystemExit(main())"
_SHARE_OF_ALL = 0.5


def measure(tree: str, files: Sequence[str]) -> Iterator[Figure]:
    whole, all_files = _check(tree)
    for file in files:
        seconds, checked = _check("--force-exclude", "--with-importers", str(Path(tree, file)))
        text = f"{checked} of {all_files} files in {seconds:.1f} s, {seconds / whole:.0%} of {whole:.1f} s for all"
        yield Figure(file, text, seconds <= whole * _SHARE_OF_ALL)


def _check(*arguments: str) -> tuple[float, str]:
    usage = python(_COMMAND, ["check", "--jobs=1", "--exit-zero", *arguments], {})
    return usage.seconds, re.findall(r"([\d,]+) files?(?: checked\)|\.$)", "\n".join(usage.lines), re.MULTILINE)[-1]
