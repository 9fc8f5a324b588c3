"""The record from which a rule's messages, manual page and SARIF entry are all made."""

from __future__ import annotations

from typing import NamedTuple


class Rule(NamedTuple):
    code: str
    name: str
    flags: str
    """One sentence: what it reports."""
    why: str
    """Why that breaks, in Markdown."""
    hint: str
    """The fix in general words; a finding's own hint names the value."""
    errors: tuple[str, ...]
    """What users see, and so search for. The first is the usual one."""
    silence: str
    """When `# noqa` is the right answer."""
    autofix: str
    """What `spawnsafe fix` does, whether that is safe, and why."""
