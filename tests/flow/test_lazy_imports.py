"""A lazy import runs its module only in a process that uses the name. Fixtures cannot show it: ruff reads them."""

import sys

import pytest

from tests.support.analysing import LIBRARY, SCRIPT, found
from tests.support.command import write

pytestmark = pytest.mark.skipif(sys.version_info < (3, 15), reason="needs Python 3.15")

JOURNAL = """\
LOG = open("journal.log", "w")

def note(text):
    LOG.write(text)
"""
MAIN = """\
from multiprocessing import Process
{head}

if __name__ == "__main__":
    note("begun")
    Process(target=print).start()
"""


def test_workers_and_hazards_are_found_through_it(tmp_path):
    write(tmp_path, {"library.py": LIBRARY, "main.py": SCRIPT.replace("from ", "lazy from ")})
    assert found(tmp_path / "main.py") == ["7: SPN201 library.py:2"]


@pytest.mark.parametrize(
    ("head", "is_repeated"),
    [
        ("from journal import note", True),
        ("lazy from journal import note", False),
        ("lazy import journal\nnote = journal.note", True),
        ("lazy import journal\ndef note(text): journal.note(text)", False),
        ("from package import note", False),
        ("lazy from journal import note\nlast: note = dict(note=lambda: note)", False),
    ],
)
def test_a_worker_repeats_only_what_the_import_uses(head, is_repeated, tmp_path):
    package = {"package/__init__.py": "lazy from journal import note\n"}
    write(tmp_path, {"journal.py": JOURNAL, "main.py": MAIN.format(head=head), **package})
    assert [each.split(": ")[1] for each in found(tmp_path / "main.py")] == ["SPN104 journal.py:1"] * is_repeated
