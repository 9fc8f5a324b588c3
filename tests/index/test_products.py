"""What the syntax says a call may return or store. Too much costs time, and too little loses a bug."""

import pytest

from flake8_spawnsafe.analysis import Run
from flake8_spawnsafe.index.origins import Product
from flake8_spawnsafe.index.products import RESULT
from flake8_spawnsafe.index.survey import Survey
from tests.support.command import write

LIBRARY = """\
import threading

TABLE = {"key": lambda: 1}

def number(): return 1
def closure(): return lambda: 1
def arm(target): target.f = lambda: 1

class Plain:
    def __init__(self): self.size = 1

class Locked:
    def __init__(self): self.lock = threading.Lock()

class Child(Locked): pass

class Reduced:
    def __reduce__(self): return Plain, ()
"""


@pytest.fixture
def ask(tmp_path):
    def ask(body, attribute):
        """About `f(a)` with this body. Each method that it calls is the function `method` before it."""
        head = "import os, threading\nfrom library import *\nfrom unfinished import lost\n"
        text = f"{head}def method(self): return lambda: 1\ndef f(a):\n    {body}\n"
        write(tmp_path, {"library.py": LIBRARY, "unfinished.py": "def lost(:\n", "main.py": text})
        path = str(tmp_path.resolve() / "main.py")
        project = Run().project_of(path)
        source = project.source(path)
        method, function = ((source, node) for node in source.tree.body[-2:])
        return Survey.of(project).products.ask(function, attribute, lambda name: [method] * (name == "method"))

    return ask


@pytest.mark.parametrize(
    ("body", "product"),
    [
        ("return 1", Product.DATA),
        ("return os.path.join('a', 'b')", Product.DATA),
        ("return [number(), 2]", Product.DATA),
        ("key = lambda: 1; return 2", Product.DATA),
        ("return f(a - 1) if a else 0", Product.DATA),
        ("return Plain()", Product.OBJECTS),
        ("return number", Product.OBJECTS),
        ("return lambda: 1", Product.HAZARDS),
        ("key = lambda: 1; return {'key': key}", Product.HAZARDS),
        ("keys = []; keys.append(closure()); return keys", Product.HAZARDS),
        ("return (n for n in a)", Product.HAZARDS),
        ("yield 1", Product.HAZARDS),
        ("return open(a)", Product.HAZARDS),
        ("return threading.Lock()", Product.HAZARDS),
        ("return closure()", Product.HAZARDS),
        ("return TABLE[a]", Product.HAZARDS),
        ("return Locked()", Product.HAZARDS),
        ("return Child()", Product.HAZARDS),
        ("return Reduced()", Product.HAZARDS),
        ("return a.method()", Product.HAZARDS),
        ("return lost()", Product.HAZARDS),
    ],
)
def test_result(body, product, ask):
    assert ask(body, RESULT).product is product


@pytest.mark.parametrize(("body", "expected"), [("return [a]", True), ("return a.part", True), ("return 1", False)])
def test_result_may_be_what_was_given(body, expected, ask):
    assert ask(body, RESULT).has_parameters is expected


@pytest.mark.parametrize(
    ("body", "product"),
    [
        ("return lambda: 1", None),
        ("a.other = lambda: 1", None),
        ("a.f = 1", Product.DATA),
        ("a.f = Plain()", Product.OBJECTS),
        ("a.f = closure()", Product.HAZARDS),
        ("a.f.append(lambda: 1)", Product.HAZARDS),
        ("setattr(a, input(), lambda: 1)", Product.HAZARDS),
        ("arm(a)", Product.HAZARDS),
    ],
)
def test_attribute(body, product, ask):
    answer = ask(body, "f")
    assert (answer.product if answer.is_possible else None) is product
