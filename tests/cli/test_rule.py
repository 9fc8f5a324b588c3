import pytest

from flake8_spawnsafe.rules import RULES
from flake8_spawnsafe.rules.manual import page
from tests.support.command import spawnsafe


@pytest.mark.parametrize("asked", ["SPN301", "spn301", "lmdb", "LMDB"])
def test_prints_the_page(asked):
    assert spawnsafe("rule", asked) == (0, page(RULES["SPN301"]), "")


def test_lists_every_rule():
    rows = [row.split(maxsplit=2) for row in spawnsafe("rule").stdout.splitlines()]
    assert rows == [[rule.code, rule.name, rule.flags] for rule in RULES.values()]


def test_an_unknown_rule_gets_one_line():
    status, stdout, stderr = spawnsafe("rule", "SPN999")
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert "SPN999" in stderr
