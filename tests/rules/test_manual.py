import re

import pytest

from flake8_spawnsafe.rules import RULES
from flake8_spawnsafe.rules.manual import page
from scripts.write_manual import ROOT, generated_files
from tests.support.fixtures import FIXTURES, PROGRAMS, load

SPAWN_CODES = [code for code in RULES if code != "SPN001"]


def test_generated_files_are_current():
    stale = [path.name for path, text in generated_files() if not path.exists() or path.read_text("utf-8") != text]
    assert not stale, "run: python scripts/write_manual.py"


def test_every_page_belongs_to_a_rule():
    assert {path.stem for path in ROOT.glob("docs/rules/*.md")} == {*RULES, "README"}


@pytest.mark.parametrize("code", SPAWN_CODES)
@pytest.mark.parametrize("role", ["broken", "fixed"])
def test_page_shows_a_whole_fixture_that_always_runs(code, role):
    program = load(FIXTURES / code / "example" / role)
    assert not program.static_only and not program.needs
    assert [path.name for path in program.folder.rglob("*.py")] == ["main.py"]
    source = (program.folder / "main.py").read_text("utf-8").replace("# expect: ", "# ")
    assert f"{role.capitalize()}:\n\n```python\n{source}```" in page(RULES[code])


@pytest.mark.parametrize("code", [code for code, rule in RULES.items() if "```python" in rule.why])
def test_repair_in_the_explanation_comes_from_a_fixture_that_runs(code):
    sources = [
        _statements(path.read_text("utf-8"))
        for program in PROGRAMS
        if program.code == code and program.role == "fixed" and not program.static_only
        for path in program.folder.rglob("*.py")
    ]
    for repair in re.findall(r"```python\n(.*?)```", RULES[code].why, re.DOTALL):
        assert any(_statements(repair) <= source for source in sources)


def _statements(source):
    return {line.strip() for line in source.splitlines()}


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_page_holds_the_whole_record(rule):
    text = page(rule)
    assert text.startswith(f"# {rule.code}: {rule.name}\n")
    for part in (rule.flags, rule.why, *rule.errors, rule.autofix, rule.silence):
        assert part in text
    assert rule.hint.replace("`", "").lower() in text.replace("`", "").lower()


def test_sections_with_nothing_to_say_are_left_out():
    headings = re.findall(r"^## (.*)", page(RULES["SPN001"]), re.MULTILINE)
    assert headings == ["What it flags", "Why it breaks", "The fix", "Automatic fix", "When to silence it"]


def test_special_names_in_a_hint_are_not_taken_for_bold_text():
    rule = RULES["SPN301"]._replace(hint='drop it in __getstate__, under `if __name__ == "__main__":`')
    assert 'Drop it in `__getstate__`, under `if __name__ == "__main__":`.' in page(rule)
