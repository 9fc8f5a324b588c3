"""SARIF 2.1.0, with what GitHub's code scanning requires of it."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from urllib.parse import quote

from .. import __version__
from ..checking.documents import cell_of
from ..findings import Finding, Location
from ..rules import RULES
from ..rules.manual import page
from ..rules.rule import Rule
from .places import shown_path
from .report import Report

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"


def render(report: Report) -> str:
    driver = {"name": "spawnsafe", "version": __version__, "rules": [_rule(rule) for rule in RULES.values()]}
    run = {
        "tool": {"driver": driver},
        "originalUriBaseIds": {_ROOT: {"uri": Path(report.root).as_uri().removesuffix("/") + "/"}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, report.root) for finding in report.findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.flags},
        "fullDescription": {"text": rule.why.partition("\n\n")[0]},
        "help": {"text": f"{rule.flags} Fix: {rule.hint}.", "markdown": page(rule)},
        "properties": {"precision": "high", "tags": ["correctness", "portability"]},
    }


def _result(finding: Finding, root: str) -> dict[str, object]:
    result: dict[str, object] = {
        "ruleId": finding.code,
        "ruleIndex": list(RULES).index(finding.code),
        "level": "warning" if finding.latent else "error",
        "message": _message(finding.message, finding.location),
        "locations": [_location(finding.location, root)],
    }
    if finding.route:
        steps = [
            {"location": {**_location(step.location, root), "message": _message(step.note, step.location)}}
            for step in finding.route
        ]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result


def _location(location: Location, root: str) -> dict[str, object]:
    path = shown_path(location.path, root)
    if os.path.isabs(path):
        artifact = {"uri": Path(path).as_uri()}
    else:
        artifact = {"uri": quote(os.fsencode(path)), "uriBaseId": _ROOT}
    if cell_of(location):
        region = {"startLine": 1}  # Viewers count the lines of the JSON. The message names the cell.
    else:
        region = {
            "startLine": location.line,
            "startColumn": location.column,
            "endLine": location.end_line,
            "endColumn": location.end_column,
        }
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _message(text: str, location: Location) -> dict[str, str]:
    """In a SARIF message, `{0}` is a placeholder and `[text](1)` is a link."""
    if cell := cell_of(location):
        text = f"cell {cell}, line {location.line}: {text}"
    text = re.sub(r"\[([^\[\]]*)\]\(", r"\\[\1\\](", text)
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", text)}
