"""Real flake8 reports exactly the lines that the fixtures mark."""

import pytest

from flake8_spawnsafe.rules import RULES
from tests.support.fixtures import PROGRAMS, ROLES, expected_findings
from tests.support.linting import lint


@pytest.fixture(scope="module")
def reports(request, tmp_path_factory):
    """The reports on the programs whose tests were selected, so that `-k` can isolate one that crashes flake8."""
    chosen = [item.callspec.params["program"] for item in request.session.items if _reads_reports(item)]
    usual = [program.folder for program in chosen if program.code != "SPN901"]
    opted_in = [program.folder for program in chosen if program.code == "SPN901"]
    return {
        **lint(usual, tmp_path_factory.mktemp("usual"), "--select=SPN,E999"),
        **lint(opted_in, tmp_path_factory.mktemp("opted-in"), "--select=SPN,SPN9,E999"),
    }


def _reads_reports(item):
    return getattr(item, "function", None) is test_findings_are_the_marked_ones


@pytest.mark.parametrize("program", PROGRAMS, ids=str)
def test_findings_are_the_marked_ones(program, reports):
    found = reports[program.folder]
    shown = "\n".join("{}:{}: {} {}".format(*report) for report in found)
    assert [report[:3] for report in found] == expected_findings(program.folder), shown


@pytest.mark.parametrize("program", PROGRAMS, ids=str)
def test_folder_is_what_its_name_says(program):
    marked = {code for _, _, code in expected_findings(program.folder)}
    assert program.code in RULES
    assert program.role in ROLES
    assert (program.folder / "main.py").is_file()
    assert all(name.isidentifier() for name in program.needs), "a package's name would skip the runs everywhere"
    if program.role == "broken":
        assert program.code in marked
    else:
        assert not marked
