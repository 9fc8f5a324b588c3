"""`# noqa` comments, read as flake8 reads them."""

from __future__ import annotations

import re

_NOQA = re.compile(r"# noqa(?::\s?(?P<codes>(?:[A-Z]+[0-9]+[,\s]*)+))?", re.IGNORECASE)


def silences(line: str, code: str) -> bool:
    noqa = _NOQA.search(line)
    return noqa is not None and (not noqa["codes"] or code.startswith(tuple(re.findall(r"\w+", noqa["codes"]))))


def with_noqa(line: str, code: str) -> str:
    """Only a line's first `# noqa` counts, so the code joins the list of one that is there."""
    if (noqa := _NOQA.search(line)) and noqa["codes"]:
        return f"{line[: noqa.start('codes')]}{code}, {line[noqa.start('codes') :]}"
    return f"{line.rstrip()}  # noqa: {code}"
