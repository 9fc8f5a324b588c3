"""Snippets for the models of the standard library. Each ends with a value, which real pickle judges too."""

import pickle
import sys
import types

import pytest

from tests.support.analysing import findings
from tests.support.command import write

PRELUDE = """\
import argparse, collections, copy, dataclasses, functools, importlib, itertools, json, multiprocessing, os
import queue, random

bad = lambda: 1
UNKNOWN_NAME = os.environ.get("NOT_SET", "f")

class Box:
    def __init__(self, f=abs):
        self.f = f

box = Box(bad)
parser = argparse.ArgumentParser()
"""
# Statements, if any; a value that then fails to pickle; and one that does not.
REFLECTION = [
    ("", "getattr(box, 'f')", "getattr(Box(), 'f')"),
    ("", "getattr(box, 'absent', bad)", "getattr(Box(), 'f', bad)"),
    ("", "bad if hasattr(box, 'f') else 0", "bad if hasattr(box, 'absent') else 0"),
    ("other = Box()\nsetattr(other, 'f', bad)\nsetattr(box, 'f', abs)", "other", "box"),
    ("other = Box()\nsetattr(other, UNKNOWN_NAME, bad)\nsetattr(box, UNKNOWN_NAME, None)", "other", "box"),
    ("other = Box(bad)\ndelattr(box, 'f')", "other", "box"),
    ("other = Box()\nobject.__setattr__(other, 'f', bad)\nobject.__delattr__(box, 'f')", "other", "box"),
    (
        "class Sink:\n    def __setattr__(self, name, value): box.last = value\n"
        "box, sink = Box(), Sink()\nsetattr(sink, UNKNOWN_NAME, bad)",
        "box",
        "sink",
    ),
    ("", "object.__getattribute__(box, 'f')", "object.__getattribute__(Box(), 'f')"),
    ("", "vars(box)", "vars(Box())"),
    ("", "object.__getstate__(box)", "object.__getstate__(Box())"),
    ("def options(f): return locals()", "options(bad)", "options(abs)"),
    ("", "globals()['bad']", "globals()['Box']"),
    ("other = object.__new__(Box)\nother.f = bad", "other", "object.__new__(Box)"),
    ("other = copy.copy(box)\nbox.f = abs", "other", "box"),
    ("box = Box([bad])\nother = copy.deepcopy(box)\nbox.f.clear()", "other", "box"),
    ("class Fresh(Box):\n    def __copy__(self): return Box()", "Fresh(bad)", "copy.copy(Fresh(bad))"),
    (
        "@dataclasses.dataclass\nclass Plan:\n    f: object\nplan = Plan(abs)",
        "dataclasses.replace(plan, f=bad)",
        "dataclasses.replace(Plan(bad), f=abs)",
    ),
    ("", "bad if isinstance(box, (int, Box)) else 0", "bad if isinstance(box, dict) else 0"),
    ("", "bad if callable(Box) else 0", "bad if callable('text') else 0"),
    (
        "class Child(Box):\n    def __init__(self, f): super(Child, self).__init__(f)",
        "Child(bad)",
        "Child(abs)",
    ),
    ("", "eval('box.f')", "eval('Box')"),
    ("", "importlib.import_module('os')", "importlib.import_module('os').getcwd"),
]
ARGPARSE = [
    (
        "parser.add_argument('-k', '--sort-key', default=bad)\nparser.add_argument('--size', default=1)",
        "parser.parse_args([]).sort_key",
        "parser.parse_args([]).size",
    ),
    (
        "parser.add_argument('--key', dest='order', default=bad)\nparser.add_argument('--other', dest='key')",
        "parser.parse_args([]).order",
        "parser.parse_args([]).key",
    ),
    ("earlier = parser.parse_args([])\nparser.set_defaults(run=bad)", "parser.parse_args([])", "earlier"),
    (
        "parser.add_argument('source', type=argparse.FileType('r'))\nparser.add_argument('path', type=str)\n"
        "options = parser.parse_args([os.devnull, 'a'])\noptions.source.close()",
        "options.source",
        "options.path",
    ),
    (
        "parser.add_argument('--key', type=lambda name: bad, choices=[bad])\nparser.add_argument('--n', choices='ab')",
        "parser.parse_args(['--key', 'a']).key",
        "parser.parse_args([]).n",
    ),
    ("parser.set_defaults(run=bad)\nother = Box()\nparser.parse_args([], namespace=other)", "other", "Box()"),
]
ROUTES = [
    ("", "list(itertools.product([1], [bad]))", "[pair[0] for pair in itertools.product([1], [bad])]"),
    ("", "list(itertools.chain([abs], [bad]))", "list(itertools.chain([abs], [len]))"),
    ("", "list(itertools.chain.from_iterable([[bad]]))", "list(itertools.chain.from_iterable([[abs]]))"),
    ("", "random.choice([bad])", "random.choice([abs])"),
    ("", "random.sample([bad], 1)", "random.sample([abs], 1)"),
    ("jobs = collections.deque([bad])\nfirst = jobs.popleft()", "first", "jobs"),
    ("jobs, done = queue.Queue(), queue.Queue()\njobs.put(bad)\ndone.put(1)", "jobs.get()", "done.get()"),
    ("", "functools.reduce(lambda f, g: bad, [abs, len])", "functools.reduce(lambda f, g: f, [abs, len])"),
    ("counts = collections.defaultdict(bad)", "counts.copy()", "dict(counts)"),
    (
        "@dataclasses.dataclass\nclass Plan:\n    f: object\n    size: int = 1",
        "dataclasses.asdict(Plan(bad))",
        "dataclasses.asdict(Plan(bad))['size']",
    ),
    ("Pair = collections.namedtuple('Pair', 'f size')", "Pair(bad, 1)._asdict()", "Pair(bad, 1)._asdict()['size']"),
    (
        "class Lazy(Box):\n    g = property(abs)\n    @g.deleter\n    def g(self): self.f = None\n"
        "other = Lazy(bad)\ndel other.g",
        "Lazy(bad)",
        "other",
    ),
]
TESTS = [
    ("", "bad if isinstance(None, (int, type(None))) else 0", "bad if isinstance(bad, (int, type(None))) else 0"),
    ("counts = collections.defaultdict(bad)", "counts", "counts if type(counts) is dict else 0"),
    ("", "bad if max(0, 2 - 1) else 0", "bad if max(0, 0 - 1) else 0"),
    ("import inspect", "bad if inspect.isfunction(bad) else 0", "0 if inspect.isfunction(bad) else bad"),
    ("held = [1, memoryview(b'')]", "[v for v in held if v is not None]", "[v for v in held if type(v) in (int, str)]"),
    ("", "bad if int(2 / 2) else 0", "bad if int(1 / 2) else 0"),
    ("", "[vars(box)[k] for k in {'f'} - ({'g'} | {'h'})]", "[vars(box)[k] for k in {'f'} - ({'g'} | {'f'})]"),
    (
        "def plain(value):\n    try: json.dumps(value)\n    except TypeError: return None\n    return value",
        "(plain(1), bad)",
        "plain(bad)",
    ),
    (
        "def sized(rows):\n    try: len(rows)\n    except TypeError: return list(rows)\n    return rows",
        "sized({}.keys())",
        "sized(n for n in (1, 2))",
    ),
    (
        "def copied(value):\n    try: return copy.deepcopy(value)\n    except TypeError: return None",
        "copied(bad)",
        "copied(memoryview(b''))",
    ),
]


def really_pickles(statements, value, monkeypatch):
    module = types.ModuleType("snippet")
    monkeypatch.setitem(sys.modules, "snippet", module)
    exec(f"{PRELUDE}{statements}\nvalue = {value}", vars(module))
    try:
        pickle.dumps(module.value)
    except (pickle.PicklingError, TypeError):
        return False
    return True


def is_reported(statements, value, folder):
    start = f"if __name__ == '__main__':\n    multiprocessing.Process(target=print, args=({value},)).start()\n"
    write(folder, {"main.py": f"{PRELUDE}{statements}\n{start}"})
    return bool(findings(folder / "main.py"))


@pytest.mark.parametrize(("statements", "failing", "sound"), REFLECTION + ARGPARSE + ROUTES + TESTS)
def test_snippet(statements, failing, sound, tmp_path, monkeypatch):
    assert [really_pickles(statements, value, monkeypatch) for value in (failing, sound)] == [False, True]
    assert [is_reported(statements, value, tmp_path) for value in (failing, sound)] == [True, False]


@pytest.mark.parametrize(("then", "codes"), [("pass", ["SPN403"]), ("mocker.stopall()", []), ("mocker.stop(fake)", [])])
def test_patch_of_pytest_mock_counts_until_it_is_stopped(then, codes, tmp_path):
    app = "from multiprocessing import Pool\ndef fetch(n): return n\ndef work(n): return fetch(n)\n"
    test = f"import app\ndef test_run(mocker):\n    fake = mocker.patch('app.fetch')\n    {then}\n    app.run()\n"
    write(tmp_path, {"app.py": f"{app}def run(): Pool().map(work, [1])\n", "test_app.py": test})
    assert [finding.code for finding in findings(tmp_path / "test_app.py")] == codes
