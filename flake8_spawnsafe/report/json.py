"""An array with an object for each finding. The keys are public: docs/command.md lists them."""

from __future__ import annotations

import json

from ..checking.documents import cell_of
from ..findings import Finding, Location
from ..rules import RULES
from .places import shown_path
from .report import Report


def render(report: Report) -> str:
    return json.dumps([_finding(finding, report.fixes.get(finding)) for finding in report.findings], indent=2) + "\n"


def _finding(finding: Finding, fix: str | None) -> dict[str, object]:
    return {
        "code": finding.code,
        "name": RULES[finding.code].name,
        "message": finding.message,
        **_location(finding.location),
        "hint": finding.hint,
        "error": finding.error or None,
        "latent": finding.latent,
        "fix": fix,
        "cause": _location(finding.cause),
        "route": [{**_location(step.location), "note": step.note} for step in finding.route],
    }


def _location(location: Location) -> dict[str, object]:
    return {
        "path": shown_path(location.path),
        "cell": cell_of(location),
        "line": location.line,
        "column": location.column,
        "end_line": location.end_line,
        "end_column": location.end_column,
    }
