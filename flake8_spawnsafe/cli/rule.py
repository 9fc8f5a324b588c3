"""Print a rule's manual page, or list all the rules."""

from __future__ import annotations

import argparse
import re
import sys
import textwrap
from collections.abc import Iterator

from ..report.text import BOLD, CYAN, Screen
from ..rules import RULES
from ..rules.manual import page
from .main import fail


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="RULE", help="a code such as SPN301, or a name such as lmdb")


def execute(args: argparse.Namespace) -> int:
    screen = Screen.of(sys.stdout)
    if args.rule is None:
        print(*_listing(screen), sep="\n")
        return 0
    asked = args.rule.strip().lower().replace("_", "-")
    for rule in RULES.values():
        if asked in (rule.code.lower(), rule.name):
            print(*(_for_terminal(page(rule), screen) if screen.width else page(rule).splitlines()), sep="\n")
            return 0
    return fail("rule", f"no rule has the code or name {args.rule!r}; `spawnsafe rule` lists them")


def _listing(screen: Screen) -> Iterator[str]:
    longest = max(len(rule.name) for rule in RULES.values())
    for rule in RULES.values():
        row = f"{rule.code}  {rule.name:{longest}}  {rule.flags}"
        row = _fill(row, screen.width or len(row), " " * row.index(rule.flags))
        yield screen.paint(BOLD, rule.code) + row.removeprefix(rule.code)


def _for_terminal(markdown: str, screen: Screen) -> Iterator[str]:
    """The page with its prose wrapped, its headings marked and its code indented."""
    for index, part in enumerate(re.split(r"^```\w*\n", markdown, flags=re.MULTILINE)):
        for line in part.splitlines():
            if index % 2:
                yield screen.paint(CYAN, f"    {line}".rstrip())
            elif line.startswith("#"):
                yield screen.paint(BOLD, line)
            else:
                yield _fill(line, screen.width or len(line), "")


def _fill(text: str, width: int, indent: str) -> str:
    return textwrap.fill(text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
