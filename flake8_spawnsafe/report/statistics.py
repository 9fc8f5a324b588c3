"""The number of problems for each rule, the commonest first."""

from __future__ import annotations

from collections import Counter

from ..rules import RULES
from .report import Report


def render(report: Report) -> str:
    counts = Counter(sorted(findings[0].code for findings in report.problems()))
    width = len(str(max(counts.values(), default=0)))
    return "".join(f"{count:>{width}}  {code}  {RULES[code].name}\n" for code, count in counts.most_common())
