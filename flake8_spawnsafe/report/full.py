"""The default format: each cause once, with its source, its route to the workers, the error and the fix."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence

from ..findings import Finding
from ..rules import RULES
from .frames import Label, frames, gutter_width
from .notes import baseline_counts, gap_count, gap_list
from .places import address
from .report import Report
from .text import BLUE, BOLD, CYAN, GREEN, RED, Screen, counted, printable

_OTHER_PLACES = 5
_FIX_COMMANDS = {"safe": "spawnsafe fix", "unsafe": "spawnsafe fix --unsafe-fixes"}


def render(report: Report) -> str:
    problems = report.problems()
    lines = [line for findings in problems for line in (*_problem(findings, report), "")]
    if gaps := list(gap_list(report)):
        lines += [report.screen.paint(BOLD, "What the analysis could not see:"), *gaps, ""]
    lines += [*_summary(problems, report), *baseline_counts(report), *gap_count(report)]
    return "".join(f"{line}\n" for line in lines)


def _problem(findings: Sequence[Finding], report: Report) -> Iterator[str]:
    # The finding at the cause has the plainest words, but it may be one that saw no hand-over.
    titled, traced = findings[0], min(findings, key=lambda finding: finding.latent)
    screen, labels = report.screen, _labels(traced)
    margin = " " * gutter_width(labels)

    yield from _paragraph("", f"{titled.code} {RULES[titled.code].name}", RED, titled.problem, BOLD, screen)
    yield from frames(labels, report)
    yield screen.paint(BLUE, f"{margin} |")
    for heading, style, text in _notes(findings, traced, report):
        yield from _paragraph(f"{margin} = ", heading, style, text, "", screen)


def _labels(finding: Finding) -> list[Label]:
    is_numbered = len(finding.route) > 1
    labels = [
        Label(step.location, f"{number}. {step.note}" if is_numbered else step.note, step.location == finding.cause)
        for number, step in enumerate(finding.route, 1)
    ]
    return labels if any(label.is_cause for label in labels) else [Label(finding.cause, "", True), *labels]


def _notes(findings: Sequence[Finding], traced: Finding, report: Report) -> Iterator[tuple[str, str, str]]:
    shown = {label.location.path for label in _labels(traced)}
    if others := [address(finding.location) for finding in findings if finding.location.path not in shown]:
        more = f", and {len(others) - _OTHER_PLACES} more" if len(others) > _OTHER_PLACES else ""
        heading = "also from" if traced.location.path in shown else "reached from"
        yield heading, BOLD, ", ".join(others[:_OTHER_PLACES]) + more
    if traced.latent:
        yield "note", BOLD, "no checked file is seen to send this to a worker; it breaks as soon as one does"
    if traced.error:
        yield "under spawn", BOLD, traced.error
    yield "fix", CYAN, traced.hint
    if safety := _fix_of(findings, report):
        yield "help", CYAN, f"`{_FIX_COMMANDS[safety]}` can make this change"


def _fix_of(findings: Sequence[Finding], report: Report) -> str | None:
    return next((report.fixes[finding] for finding in findings if finding in report.fixes), None)


def _paragraph(lead: str, heading: str, style: str, text: str, text_style: str, screen: Screen) -> Iterator[str]:
    start = f"{lead}{heading}: "
    indent = " " * (len(start) if lead else 2)
    first, *rest = textwrap.wrap(
        start + printable(text),
        screen.width or len(start + printable(text)),
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    yield f"{screen.paint(BLUE, lead)}{screen.paint(style, heading)}: {screen.paint(text_style, first[len(start) :])}"
    yield from (screen.paint(text_style, line) for line in rest)


def _summary(problems: Sequence[Sequence[Finding]], report: Report) -> Iterator[str]:
    checked, new = counted(report.files_checked, "file"), "new " if report.in_baseline else ""
    if not problems:
        yield report.screen.paint(GREEN, f"No {new}problems found in {checked}.")
        return
    yield report.screen.paint(BOLD, f"Found {counted(len(problems), f'{new}problem')} ({checked} checked).")
    fixes = [_fix_of(findings, report) for findings in problems]
    for safety, command in _FIX_COMMANDS.items():
        if safety in fixes:
            more = " more" if safety == "unsafe" and "safe" in fixes else ""
            yield f"`{command}` can repair {fixes.count(safety)}{more}."
    yield f"For more about a rule, try `spawnsafe rule {problems[0][0].code}`."
