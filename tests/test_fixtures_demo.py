"""The bundled example, which `scripts/demo` shows to new users."""

from pathlib import Path

import pytest

from tests.support.linting import lint
from tests.support.running import run

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_findings_cross_the_two_files(tmp_path):
    reports = lint([EXAMPLES], tmp_path, "--select=SPN")[EXAMPLES]
    assert [report[:3] for report in reports] == [
        ("dataset.py", 7, "SPN301"),
        ("train.py", 13, "SPN201"),
        ("train.py", 14, "SPN301"),
    ]
    assert "dataset.py:7" in reports[-1].message


@pytest.mark.running
def test_example_works_under_fork_only():
    assert run(EXAMPLES, "fork", arguments=["train.py"]).stdout == "['a red fox']\n"
    assert "cannot pickle 'Environment' object" in run(EXAMPLES, "spawn", arguments=["train.py"]).stderr
