"""What is said beside the findings: in the `full` format's summary, and for the others on standard error."""

from __future__ import annotations

from collections.abc import Iterator

from .places import line_address
from .report import Report
from .text import counted, printable


def gap_list(report: Report) -> Iterator[str]:
    """Never `path:line:column: `, which tools take for a finding."""
    for gap in report.gaps if report.verbose else ():
        yield printable(f"{line_address(gap.location)}: {gap.kind}: {gap.reason}")


def gap_count(report: Report) -> Iterator[str]:
    if hand_overs := {gap.location for gap in report.gaps if gap.kind == "hand-over"}:
        advice = "" if report.verbose else "; `--verbose` says where and why"
        yield f"{counted(len(hand_overs), 'hand-over')} to workers could not be judged{advice}."


def baseline_counts(report: Report) -> Iterator[str]:
    if report.in_baseline:
        yield f"The baseline hides {counted(report.in_baseline, 'finding')}."
    if count := report.outdated_entries:
        entries = "1 baseline entry no longer matches" if count == 1 else f"{count:,} baseline entries no longer match"
        yield f"{entries}; `--write-baseline` brings the file up to date."
