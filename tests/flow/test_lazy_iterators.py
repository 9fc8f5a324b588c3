"""`zip`, `enumerate`, `map` and `filter` are reported exactly when pickle refuses them."""

import pickle

import pytest

from flake8_spawnsafe.analysis import Run
from flake8_spawnsafe.settings import Settings

PRELUDE = """\
import glob, multiprocessing, os, re

def numbers():
    yield 1

class Yields:
    def __iter__(self): yield 1

class Lists:
    def __init__(self): self.unsent = numbers()
    def __iter__(self): return iter([1])
"""
SOURCES = [
    "numbers()",
    "(n for n in 'ab')",
    "glob.iglob('*')",
    "re.finditer('a', 'a')",
    "Yields()",
    "Lists()",
    "map(lambda n: n, [1])",
    "enumerate(numbers())",
    "list(numbers())",
    "{1: 2}.items()",
    "os.environ.copy()",
    "range(3)",
]
WRAPPERS = [
    "zip([1], $)",
    "enumerate($, 1)",
    "map(str, $)",
    "filter(None, $)",
    "iter(zip($))",
    "list(zip($))",
    "sorted(map(str, $))",
    "dict(enumerate(map(str, $)))",
    "[*map(str, $)]",
]


def is_refused(expression):
    namespace = {}
    exec(PRELUDE, namespace)
    try:
        pickle.dumps(eval(expression, namespace))
    except (TypeError, pickle.PicklingError):
        return True
    return False


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_agrees_with_pickle(wrapper, source, tmp_path):
    (tmp_path / ".git").mkdir()
    expression = wrapper.replace("$", source)
    text = f"{PRELUDE}\ndef main():\n    multiprocessing.Process(target=print, args=({expression},)).start()\n"

    findings = Run(Settings(target_version=(3, 11))).check(str(tmp_path / "main.py"), text)

    assert any(finding.code != "SPN901" for finding in findings) == is_refused(expression)
