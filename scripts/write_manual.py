"""Write the packaged examples and docs/rules/ from the rule records and fixtures/CODE/example.

Run it after changing either: python scripts/write_manual.py
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from flake8_spawnsafe.rules import RULES
from flake8_spawnsafe.rules.manual import page

ROOT = Path(__file__).resolve().parent.parent


def generated_files() -> Iterator[tuple[Path, str]]:
    """Each path with its text. The examples come first, because the pages are made from that file."""
    yield ROOT / "flake8_spawnsafe/rules/examples.toml", _examples()
    yield ROOT / "docs/rules/README.md", _index()
    for code, rule in RULES.items():
        yield ROOT / f"docs/rules/{code}.md", page(rule)


def _examples() -> str:
    text = "# Written by scripts/write_manual.py from fixtures/CODE/example.\n"
    for example in sorted(ROOT.glob("fixtures/SPN*/example")):
        text += f"\n[{example.parent.name}]\n"
        for role in ("broken", "fixed"):
            source = (example / role / "main.py").read_text(encoding="utf-8").replace("# expect: ", "# ")
            text += f"{role} = '''\n{source}'''\n"
    return text


def _index() -> str:
    rows = "".join(f"| [{code}]({code}.md) | {rule.name} | {rule.flags} |\n" for code, rule in RULES.items())
    return (
        "# Rules\n\n"
        f"| Code | Name | What it flags |\n|---|---|---|\n{rows}\n"
        "The test suite runs each page's example with real workers. To change a page, edit the rule's record in\n"
        "`flake8_spawnsafe/rules/` or its example in `fixtures/CODE/example`, then run\n"
        "`python scripts/write_manual.py`.\n"
    )


if __name__ == "__main__":
    for path, text in generated_files():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
