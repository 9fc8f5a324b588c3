"""Which findings users want: `select`, `ignore` and `# noqa`, with the meanings that flake8 gives them."""

from __future__ import annotations

import io
import re
import tokenize
from collections.abc import Iterable

from ..findings import Finding
from ..noqa import silences
from ..rules import RULES
from ..rules.not_analysed import NOT_ANALYSED
from ..settings import Settings, SettingsError

_OPT_IN = "SPN9"
_FILE_NOQA = re.compile(r"^[ \t]*# flake8[:=][ \t]*noqa", re.IGNORECASE | re.MULTILINE)


def wanted(findings: Iterable[Finding], text: str, settings: Settings) -> list[Finding]:
    """Those of the findings in `text` that are selected and not silenced. Raises SettingsError."""
    codes = selected_codes(settings)
    selected = [finding for finding in findings if finding.code in codes]
    if not selected or "noqa" not in text.lower():
        return selected
    if _FILE_NOQA.search(text):
        return []
    lines = _lines_that_share_a_comment(text)
    return [finding for finding in selected if not silences(lines.get(finding.location.line, ""), finding.code)]


def selected_codes(settings: Settings) -> set[str]:
    """The longer prefix wins, and `ignore` wins a tie. Raises SettingsError."""
    select, ignore = ("SPN",) if settings.select is None else settings.select, settings.ignore or ()
    for name, prefixes in ("select", select), ("ignore", ignore):
        for prefix in prefixes:
            if not any(code.startswith(prefix) for code in RULES):
                raise SettingsError(f"{name}: no rule has the code {prefix}; `spawnsafe rule` lists them")
    # A file that was not analysed must not pass for a clean one just because other codes were asked for.
    select += (NOT_ANALYSED.code[:4],)
    return {
        code
        for code in RULES
        if _longest(select, code) > _longest(ignore, code)
        and (not code.startswith(_OPT_IN) or _longest(select, code) >= len(_OPT_IN))
    }


def _longest(prefixes: tuple[str, ...], code: str) -> int:
    return max((len(prefix) for prefix in prefixes if code.startswith(prefix)), default=0)


def _lines_that_share_a_comment(text: str) -> dict[int, str]:
    """Each line by its number, together with those that a backslash or a multi-line string ties to it."""
    lines = text.split("\n")
    joined = dict(enumerate(lines, 1))
    first = 1
    try:
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type in (tokenize.NL, tokenize.NEWLINE):
                last = token.start[0]
                joined.update(dict.fromkeys(range(first, last + 1), "\n".join(lines[first - 1 : last])))
                first = last + 1
    except (tokenize.TokenError, SyntaxError):
        pass  # From the syntax error on, each line stands alone.
    return joined
