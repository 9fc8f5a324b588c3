"""One line for each finding, as flake8 prints it."""

from __future__ import annotations

from ..findings import Finding
from .places import address
from .report import Report
from .text import printable


def render(report: Report) -> str:
    return "".join(f"{line(finding)}\n" for finding in report.findings)


def line(finding: Finding) -> str:
    return printable(f"{address(finding.location)}: {finding.code} {finding.message}")
