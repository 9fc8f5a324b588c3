"""The error that a finding foretells is the one that this Python raises, where three dots stand for any text."""

import re
import sys

import pytest

from flake8_spawnsafe.analysis import Run
from flake8_spawnsafe.settings import Settings
from tests.support.running import run

PROGRAM = """\
import collections, functools, multiprocessing

Point = collections.namedtuple("P", "x")

class Printer:
    @functools.singledispatchmethod
    def show(self, value): pass

def local():
    class Samples: pass
    return Samples()

if __name__ == "__main__":
    multiprocessing.Process(target=print, args=({},)).start()
"""
WORDED_FOR = ((3, 11), (3, 14), (3, 15))


@pytest.mark.running
@pytest.mark.skipif(sys.version_info[:2] not in WORDED_FOR, reason="the versions between have words of their own")
@pytest.mark.parametrize("value", ["Point(1)", "Printer().show", "local()"])
def test_the_foretold_error_is_raised(value, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "pyproject.toml").write_text(f'[project]\nrequires-python = "==3.{sys.version_info.minor}.*"\n')
    (tmp_path / "main.py").write_text(text := PROGRAM.format(value))

    [finding] = Run(Settings()).check(str(tmp_path / "main.py"), text)

    assert re.search(".*".join(map(re.escape, finding.error.split("..."))), run(tmp_path, "spawn").stderr)
