"""Which findings users want: `select`, `ignore` and `# noqa`, with the meanings that flake8 gives them."""

from __future__ import annotations

import bisect
import contextlib
import io
import re
import tokenize
from collections.abc import Iterable
from functools import lru_cache

from ..findings import Finding
from ..noqa import silences
from ..rules import RULES
from ..rules.not_analysed import NOT_ANALYSED
from ..settings import Settings, SettingsError
from .patterns import Patterns, covers

_CODES_BY_NAME = {rule.name: code for code, rule in RULES.items()}
_OPT_IN = "SPN9"
_FILE_NOQA = re.compile(r"^[ \t\f]*# flake8[:=][ \t]*noqa", re.IGNORECASE | re.MULTILINE)


def wanted(findings: Iterable[Finding], text: str, settings: Settings) -> list[Finding]:
    """Those of the findings in `text` that are selected and not silenced. Raises SettingsError."""
    codes = selected_codes(settings)
    selected = [finding for finding in findings if finding.code in codes and not _is_ignored_there(finding, settings)]
    return selected if settings.disable_noqa else unsilenced(selected, text)


def unsilenced(findings: list[Finding], text: str) -> list[Finding]:
    if not findings or "noqa" not in text.lower():
        return findings
    if _FILE_NOQA.search(text):
        return []
    lines = text.split("\n")

    def is_silenced(finding: Finding) -> bool:
        tied = lines_that_share_a_comment(text, finding.location.line)
        return silences("\n".join(lines[tied.start - 1 : tied.stop - 1]), finding.code)

    return [finding for finding in findings if not is_silenced(finding)]


def selected_codes(settings: Settings) -> set[str]:
    """The longer prefix wins, and `ignore` wins a tie. Raises SettingsError."""
    select = _prefixes("select", ("SPN",) if settings.select is None else settings.select)
    ignore = _prefixes("ignore", settings.ignore or ())
    for ignored in settings.per_file_ignores or ():
        _prefixes("per-file-ignores", ignored.codes)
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


def _prefixes(setting: str, words: tuple[str, ...]) -> tuple[str, ...]:
    """With each rule's name replaced by its code."""
    prefixes = tuple(_CODES_BY_NAME.get(word, word) for word in words)
    for prefix in prefixes:
        if not any(code.startswith(prefix) for code in RULES):
            raise SettingsError(f"{setting}: no rule has the code or name {prefix}; `spawnsafe rule` lists them")
    return prefixes


def _is_ignored_there(finding: Finding, settings: Settings) -> bool:
    return any(
        finding.code.startswith(_prefixes("per-file-ignores", codes))
        and covers((Patterns.of_setting(folder, [pattern]),), finding.location.path)
        for folder, pattern, codes in settings.per_file_ignores or ()
    )


def lines_that_share_a_comment(text: str, number: int) -> range:
    """The line, together with those that a backslash or a multi-line string ties to it."""
    ends = _line_ends(text)
    index = bisect.bisect_left(ends, number)
    return range(ends[index - 1] + 1, ends[index] + 1) if 0 < index < len(ends) else range(number, number + 1)


@lru_cache(maxsize=1)
def _line_ends(text: str) -> list[int]:
    ends = [0]
    with contextlib.suppress(tokenize.TokenError, SyntaxError):  # From a syntax error on, each line stands alone.
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type in (tokenize.NL, tokenize.NEWLINE):
                ends.append(token.start[0])
    return ends
