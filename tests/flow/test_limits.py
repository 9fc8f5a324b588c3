"""Extreme programs end, and a file that was cut short says so. `python -m benchmarks limits` measures them."""

import sys

import pytest

from flake8_spawnsafe import api, limits
from flake8_spawnsafe.analysis import Run
from tests.support.analysing import LIBRARY, PAIR, SCRIPT, findings, found
from tests.support.command import write

START = "from multiprocessing import Process\nif __name__ == '__main__': Process(target=lambda: 1).start()\n"
RECURSION = "def make(x=None):\n    return again([x]) + make(x) if x.a else 0\ndef again(x):\n    return make(x)\n"
BRANCHING = "".join(f"def f{n}(x): return [f{n + 1}([x]), f{n + 1}((x,))]\n" for n in range(40))
EXPONENTIAL = f"{BRANCHING}def make(): return f0(1)\n"
LONG_SUM = f"def make(): return {' + '.join(['a'] * 5_000)}\n"


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr(limits, "STEPS", 1_000)


def test_file_past_the_size_limit_is_named_as_such(tmp_path):
    [finding] = Run().check(str(tmp_path / "main.py"), START + "#" * limits.FILE_CHARACTERS)
    assert finding.code == "SPN001"
    assert f"limit of {limits.FILE_CHARACTERS:,} characters" in finding.message


def test_import_past_the_size_limit_is_named(tmp_path):
    write(tmp_path, {**PAIR, "library.py": LIBRARY.encode() + b"#" * limits.FILE_CHARACTERS})
    assert found(tmp_path / "main.py") == ["3: SPN001 library.py:1"]


def test_file_past_the_step_limit_keeps_its_findings_so_far(few_steps, tmp_path):
    write(tmp_path, {"main.py": f"{START}{EXPONENTIAL}Process(target=make())\n"})
    assert found(tmp_path / "main.py") == ["1: SPN001", "2: SPN201"]
    assert "limit of 1,000 steps" in findings(tmp_path / "main.py")[0].message


def test_deep_expression_is_named_as_such(tmp_path):
    write(tmp_path, {"main.py": f"{START}x = a{'.b()' * 1_400}\n"})
    recursion_limit = sys.getrecursionlimit()
    finding = findings(tmp_path / "main.py")[0]
    assert finding.code == "SPN001"
    assert "limit on nesting" in finding.message
    assert sys.getrecursionlimit() == recursion_limit


def test_long_sum_never_passes_for_a_clean_file(tmp_path):
    """Whether Python itself can parse it depends on the version."""
    findings = api.check_source(f"{LONG_SUM}make()\n{START}", tmp_path / "main.py")
    assert [finding.code for finding in findings] in (["SPN001"], ["SPN201"])


@pytest.mark.parametrize("library", [RECURSION, EXPONENTIAL, LONG_SUM], ids=["recursion", "branching", "long sum"])
def test_extreme_import_does_not_cut_the_checked_file_short(library, tmp_path):
    write(tmp_path, {"library.py": library, "main.py": SCRIPT + "    Process(target=lambda: 1).start()\n"})
    unparsable = "3: SPN001 library.py:1"  # Whether Python can parse the long sum depends on the version.
    assert [line for line in found(tmp_path / "main.py") if line != unparsable] == ["8: SPN201"]


@pytest.mark.parametrize(
    "text",
    [
        RECURSION + "x = make(unknown)",
        "x = " + "[" * 150 + "]" * 150,
        "x = " + " or ".join(["a"] * 5_000),
        "".join(f"{' ' * n}if a{n}:\n" for n in range(90)) + " " * 90 + "x = 1",
        "if a: x = 0\n" + "".join(f"elif a == {n}: x = {n}\n" for n in range(200)),
        "".join(f"{' ' * n}for i{n} in (1, 2, 3, 4):\n" for n in range(10)) + " " * 10 + "x = 1",
        "x = 9 ** 9 ** 9 << 9 ** 12",
        "x = 'ab'\n" + "x = f'{x + x}' * 999\n" * 50,
        "x = [0]\n" + "x = [x, x, *x, *x]\n" * 50,
    ],
    ids=["recursion", "brackets", "or", "ifs", "elifs", "loops", "number", "string", "list"],
)
def test_large_but_plausible_code_is_checked_to_its_end(text, tmp_path):
    start = "if __name__ == '__main__': Process(target=lambda _: 1, args=[x]).start()"
    write(tmp_path, {"main.py": f"from multiprocessing import Process\n{text}\n{start}\n"})
    assert [finding.code for finding in findings(tmp_path / "main.py")] == ["SPN201"]


def test_table_of_all_pairs_leaves_steps_for_the_rest(tmp_path):
    table = f"KEYS = {list(range(60))}\ndef cost(a, b):\n    c = a + b\n    return c\n"
    write(tmp_path, {"main.py": f"{START}{table}costs = {{(a, b): cost(a, b) for a in KEYS for b in KEYS}}\n"})
    assert found(tmp_path / "main.py") == ["2: SPN201"]


SETTER = "LEVEL = 0\ndef set_level(n):\n    global LEVEL\n    LEVEL = n\ndef level(): return LEVEL\n"
QUIET = "class Quiet:\n    def __enter__(self): set_level(1)\n    def __exit__(self, *_): set_level(0)\n"
READER = "from multiprocessing import Process\nfrom library import *\ndef work(): level()\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("with Quiet(): make()", []),
        ("set_level(1)\n    try: make()\n    finally: set_level(0)", []),
        ("set_level(1)\n    make()", ["SPN401"]),
    ],
    ids=["with", "finally", "left set"],
)
def test_global_is_put_back_after_the_steps_have_run_out(body, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_PROGRAM_CHARACTERS", 40_000)
    library = f"{SETTER}{QUIET}{EXPONENTIAL}def prepare():\n    {body}\n"
    script = f"{READER}if __name__ == '__main__':\n    prepare()\n    Process(target=work).start()\n"
    write(tmp_path, {"library.py": library, "main.py": script})
    assert [finding.code for finding in findings(tmp_path / "main.py")] == expected


def test_small_program_is_followed_to_its_end_before_a_finding_stands(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_PROGRAM_CHARACTERS", 40_000)
    monkeypatch.setattr(limits, "SMALL_PROGRAM_STEPS", 100)
    library = (
        f"{SETTER}def swap(n):\n    old = level()\n    set_level(n)\n    return old\ndef switch(n): return swap(n)\n"
    )
    body = "    old = switch(1)\n" + "    x = 1\n" * 100 + "    switch(old)\n    Process(target=work).start()\n"
    write(tmp_path, {"library.py": library, "main.py": f"{READER}if __name__ == '__main__':\n{body}"})
    assert findings(tmp_path / "main.py") == []


def test_collate_function_is_run_although_the_dataset_takes_all_steps(tmp_path, few_steps):
    script = """\
from torch.utils.data import DataLoader
from library import Rows
def gather(items): return items + [filler]
if __name__ == "__main__":
    filler = 0
    list(DataLoader(Rows(), num_workers=1, collate_fn=gather))
"""
    library = "class Rows:\n    def __getitem__(self, index):\n" + "        index += 1\n" * 300
    write(tmp_path, {"main.py": script, "library.py": library})
    assert found(tmp_path / "main.py") == ["5: SPN401"]
