"""A rule's manual page, made from its record and its example."""

from __future__ import annotations

import re
import tomllib
from importlib import resources

from .rule import Rule


def page(rule: Rule) -> str:
    """The page in Markdown, as `docs/rules/` holds it."""
    sections = {
        "What it flags": rule.flags,
        "Why it breaks": rule.why,
        "Errors that you may see": _fenced("text", "\n".join(rule.errors)) if rule.errors else "",
        "Example": _example(rule),
        "The fix": f"{rule.hint[0].upper()}{_code_spans(rule.hint[1:])}.",
        "Automatic fix": rule.autofix,
        "When to silence it": f"{rule.silence}\n\nTo silence it, put `# noqa: {rule.code}` on the reported line.",
    }
    body = "".join(f"\n## {heading}\n\n{text}\n" for heading, text in sections.items() if text)
    return f"# {rule.code}: {rule.name}\n{body}"


def _example(rule: Rule) -> str:
    examples = tomllib.loads(resources.files(__package__).joinpath("examples.toml").read_text(encoding="utf-8"))
    if rule.code not in examples:
        return ""
    programs = examples[rule.code]
    return f"Broken:\n\n{_fenced('python', programs['broken'])}\n\nFixed:\n\n{_fenced('python', programs['fixed'])}"


def _fenced(language: str, text: str) -> str:
    return f"```{language}\n{text.rstrip()}\n```"


def _code_spans(hint: str) -> str:
    """Hints are written for a terminal, but Markdown would show a bare `__getstate__` as a bold "getstate"."""
    return re.sub(r"(`.*?`)|__\w+__", lambda match: match[1] or f"`{match[0]}`", hint)
