"""An import's tree may drop the bodies of its functions, and nobody can tell."""

import ast
from pathlib import Path

import pytest

import flake8_spawnsafe
from flake8_spawnsafe import limits
from flake8_spawnsafe.project import trees
from flake8_spawnsafe.project.lines import Lines
from tests.support.analysing import PAIR, found
from tests.support.command import write

AWKWARD = [
    "def f(): return 1",
    "@deco(\n  1)\ndef f(a,\nb):\n    def g():\n        return 'é' + a\n    return g\n",
    'class A:\n\tclass B:\n\t\tdef f(self):\n\t\t\treturn """\nx\n"""  # end\n\tx = 1\n',
    "\fdef f():\n    pass\nclass A:\n\f    def g(self):\n        pass\n",
    "def f():\n    x = 1 \\\n\ny = '\\d'\n",
]
OWN_SOURCE = sorted(Path(flake8_spawnsafe.__file__).parent.glob("flow/python/c*.py"))


@pytest.mark.parametrize("text", AWKWARD + [path.read_text(encoding="utf-8") for path in OWN_SOURCE], ids=len)
def test_bodies_come_back_the_same_and_in_the_same_place(text):
    whole, tree = trees.parse(text), trees.parse(text)
    trees.drop_bodies(tree.body, Lines(text))
    assert not any("body" in vars(node) for node in tree.body if isinstance(node, ast.FunctionDef))
    assert ast.dump(tree, include_attributes=True) == ast.dump(whole, include_attributes=True)


def test_cause_in_a_dropped_body_is_found_at_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_TREE_CHARACTERS", -1)
    write(tmp_path, PAIR)
    assert found(tmp_path / "main.py") == ["7: SPN201 library.py:2"]
