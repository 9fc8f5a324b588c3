"""`# noqa` comments, read as flake8 reads them."""

from __future__ import annotations

import re

_NOQA = re.compile(r"# noqa(?::\s?(?P<codes>(?:[A-Z]+[0-9]+[,\s]*)+))?", re.IGNORECASE)


def silences(line: str, code: str) -> bool:
    noqa = _NOQA.search(line)
    return noqa is not None and (not noqa["codes"] or code.startswith(tuple(re.findall(r"\w+", noqa["codes"]))))
