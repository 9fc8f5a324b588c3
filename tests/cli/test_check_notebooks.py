import json
import re

from tests.support.command import DATASET, notebook, reported, spawnsafe, write

POOL = notebook(
    "# Title",
    "%load_ext autoreload\nfrom multiprocessing import Pool",
    "!nproc\ndef square(x):\n    return x * x",
    "%%time\nwith Pool() as pool:\n    %time pool.map(square, range(3))",
)


def test_a_worker_cannot_import_what_a_cell_defines():
    write(".", {"n.ipynb": POOL})
    [finding] = json.loads(spawnsafe("check", "--output-format=json").stdout)
    assert (finding["code"], finding["cell"], finding["line"]) == ("SPN204", 3, 2)
    assert "module" in finding["hint"]
    assert "guard" not in finding["message"]
    assert (finding["route"][-1]["cell"], finding["route"][-1]["line"]) == (4, 3)


def test_frames_show_the_cells_as_they_were_written():
    write(".", {"n.ipynb": POOL})
    shown = spawnsafe("check").stdout
    assert " --> n.ipynb:cell 3:2:" in shown
    assert "3 |     %time pool.map(square, range(3))\n  |           -" in shown


def test_a_notebook_needs_no_main_guard():
    cell = "from multiprocessing import Pool\nfrom work import square\nPool().map(square, [1])\n"
    write(".", {"work.py": "def square(x): ...\n", "n.ipynb": notebook(cell), "script.py": cell})
    assert reported() == ["script.py:3:1: SPN102"]


def test_imports_are_followed_from_a_notebook_on_standard_input():
    write(".", {"dataset.py": DATASET})
    cells = (
        "from torch.utils.data import DataLoader\nimport dataset",
        "list(DataLoader(dataset.Captions('db'), 1, num_workers=1))",
    )
    [place] = reported("--stdin-filename=n.ipynb", stdin=notebook(*cells))
    assert re.fullmatch(r"n\.ipynb:cell 2:1:\d+: SPN301", place)


def test_noqa_counts_in_a_cell():
    write(".", {"n.ipynb": POOL.replace("(x):", "(x):  # noqa: SPN204")})
    assert reported() == []


def test_a_broken_cell_is_reported_and_the_others_are_checked():
    cells = json.loads(POOL)
    cells["cells"].append(json.loads(notebook("x = 1\nx +* 2"))["cells"][0])
    write(".", {"n.ipynb": json.dumps(cells).encode("utf-8-sig"), "new.ipynb": ""})
    assert reported() == ["n.ipynb:cell 3:2:1: SPN204", "n.ipynb:cell 5:2:4: SPN001"]


def test_a_notebook_in_python_2_is_reported_once():
    write(".", {"n.ipynb": notebook("print 1", "x = 1\nx +* 2", "print 2")})
    assert reported() == ["n.ipynb:cell 1:1:1: SPN001", "n.ipynb:cell 2:2:4: SPN001"]
