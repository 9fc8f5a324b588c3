"""Workflow commands, which GitHub Actions turns into annotations on a pull request."""

from __future__ import annotations

from ..checking.documents import cell_of
from ..findings import Finding
from ..rules import RULES
from .places import address, shown_path
from .report import Report
from .text import printable

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    """One for each cause, since GitHub shows only ten."""
    return "".join(f"{_annotation(findings, report.root)}\n" for findings in report.problems())


def _annotation(findings: list[Finding], root: str) -> str:
    finding, *others = findings
    route = min(findings, key=lambda finding: finding.latent).route
    place = finding.location
    properties: dict[str, object] = {"file": shown_path(place.path, root)}
    if cell_of(place):
        properties |= {"line": 1}  # GitHub counts the lines of the JSON.
    elif place.end_line == place.line:
        properties |= {"line": place.line, "col": place.column, "endLine": place.line, "endColumn": place.end_column}
    else:
        properties |= {"line": place.line, "endLine": place.end_line}  # It takes no columns across lines.
    properties["title"] = f"{finding.code} {RULES[finding.code].name}"
    written = ",".join(f"{key}={printable(str(value).translate(_IN_PROPERTY))}" for key, value in properties.items())

    # The job's log shows only the message, so that repeats the location.
    lines = [f"{address(place, root)}: {finding.code} {finding.message}"]
    if len(route) > 1:
        lines += (f"  {n}. {step.note} ({address(step.location, root)})" for n, step in enumerate(route, 1))
    if others:
        lines.append(f"  also from {', '.join(address(other.location, root) for other in others)}")
    level = "warning" if all(each.latent for each in findings) else "error"
    return f"::{level} {written}::" + "\n".join(map(printable, lines)).translate(_IN_MESSAGE)
