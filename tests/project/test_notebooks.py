import ast

import pytest

from flake8_spawnsafe.project.notebooks import parse_notebook
from tests.support.command import notebook


def python_of(cell):
    parsed = parse_notebook(notebook(cell))
    assert parsed.cells[0].error is None
    ast.parse(parsed.text)
    return parsed.text[1:-1]


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("%matplotlib inline\nx = 1", "pass\nx = 1"),
        ("!echo don't (\n!ls\nx = 1", "pass\npass\nx = 1"),
        ("!pip install a \\\n    b\nx = 1", "pass\n\nx = 1"),
        ("pip install torch", "pass"),
        ("cd ..", "pass"),
        ("np.load??\n?np.save", "pass\npass"),
        ("for f in fs:\n    !rm {f}", "for f in fs:\n    pass"),
        ("files = !ls", "files = get_ipython().magic()"),
        ("%time pool.map(f, xs)", "pass; pool.map(f, xs)"),
        ("%timeit -n 3 -r1 f()", "pass;            f()"),
        ("ys = %time f()", "ys =       f()"),
        ("%%time\nx = 1", "\nx = 1"),
        ("\n%%capture out\n%%time\n!ls\nx = 1", "\n\n\npass\nx = 1"),
        ("%%bash\nx = 1", "\n"),
        ("%%writefile worker.py\ndef work(): ...", "\n"),
        ("%%time", ""),
        ("%time for x in xs: f(x)", "for       x in xs: f(x)"),
        ("%time with a: f()", "with       a: f()"),
        ("%time !sleep 1", "pass"),
        ("%prun -D out.prof f()", "pass;             f()"),
        ('d["k"] = !ls', 'd["k"] = get_ipython().magic()'),
        ("who int", ""),
        ("d[0].items?\n/print 1\n,print a b", "pass\npass\npass"),
        ("x = 1\r\n%pwd\r\n", "x = 1\npass\n"),
    ],
)
def test_magics_are_replaced_line_for_line(cell, python):
    assert python_of(cell) == python


@pytest.mark.parametrize("cell", ["x = (7\n% 3\n!= 1)", 's = """\n!ls\n%%bash\n"""', "pip = 1", "await f()", ""])
def test_python_is_left_alone(cell):
    assert python_of(cell) == cell


@pytest.mark.parametrize("cell", ["x = 1 +", "def f(:", "print 'x'", "x = 1\ny z", "x = a % ", "if x == !y: pass"])
def test_what_ipython_rejects_is_an_error(cell):
    assert parse_notebook(notebook(cell)).cells[0].error


@pytest.mark.parametrize("cell", ["\n    y = 2", "# why\n    y = 2", ">>> x\n>>> y = 2\n>>> if y:\n...     !ls"])
def test_an_indented_or_pasted_cell_keeps_its_columns(cell):
    parsed = parse_notebook(notebook("x = 1", cell))
    [_, statement] = (node for node in ast.walk(ast.parse(parsed.text)) if isinstance(node, ast.Assign))
    assert (statement.lineno - parsed.cell_at(statement.lineno).offset, statement.col_offset) == (2, 4)


def test_lines_lead_back_to_cells_counted_with_markdown():
    parsed = parse_notebook(notebook("# Title", "a\nb", "# Title", "", "c\n"))
    lines = {name: number for number, name in enumerate(parsed.text.split("\n"), 1) if name}
    places = {name: (parsed.cell_at(n).number, n - parsed.cell_at(n).offset) for name, n in lines.items()}
    assert places == {"a": (2, 1), "b": (2, 2), "c": (5, 1)}


def test_a_broken_cell_is_left_out_and_cannot_swallow_the_next():
    parsed = parse_notebook(notebook("a = 1", "%pwd\nb = (", "c = 3"))
    assert parsed.text.split() == ["a", "=", "1", "c", "=", "3"]
    assert [cell.error and cell.error.lineno - cell.offset for cell in parsed.cells] == [None, 2, None]


def test_another_language_has_no_cells():
    assert parse_notebook(notebook("x <- 1", language="R")).cells == []


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"worksheets": []}', '{"cells": [{"cell_type": "code", "source": 1}]}']
)
def test_what_is_no_notebook_is_refused(content):
    with pytest.raises(ValueError):
        parse_notebook(content)
