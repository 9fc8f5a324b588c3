"""Within each limit the bug is found. Where it is lost, to a limit or to something unknown, a gap says why."""

import pytest

from flake8_spawnsafe import limits
from flake8_spawnsafe.analysis import Run
from tests.support.command import write
from tests.support.programs import repeat


def script(body, value):
    start = f"    multiprocessing.Process(target=print, args=({value},)).start()\n"
    return f"import multiprocessing, os\n{body}\nif __name__ == '__main__':\n{start}"


def analyse(folder, files):
    write(folder, files)
    findings, gaps = Run().analyse(str(folder / "main.py"), files["main.py"])
    return [finding.code for finding in findings], [(gap.location.line, gap.kind, gap.reason) for gap in gaps]


def nested_calls(count):
    chain = "def f0(): return lambda: 1\n" + repeat("def f#(): return f#-()\n", count - 1)
    return {"main.py": script(chain, f"f{count - 1}()")}


def recursion(count):
    return {"main.py": script("def f(n): return f(n - 1) if n > 1 else lambda: 1", f"f({count})")}


def nested_imports(count):
    chain = {f"m{n}.py": f"import m{n - 1}\nvalue = m{n - 1}.value\n" for n in range(2, count + 1)}
    return {**chain, "m1.py": "value = [lambda: 1]\n", "main.py": script(f"import m{count}", f"m{count}.value")}


def alternatives(count):
    """All of them could hold a hazard, so that none is preferred. Only the last does."""
    classes = repeat("class C#:\n    def unused(self): return lambda: 1\n", count - 1)
    classes += "class Last:\n    def __init__(self): self.f = lambda: 1\n"
    ladder = (
        "if False: pass\n" + repeat("elif os.getenv('KIND') == '#': chosen = C#\n", count - 1) + "else: chosen = Last\n"
    )
    return {"main.py": script(classes + ladder, "chosen()")}


def picked_names(count):
    library = "import torch\n" + repeat("name# = #\n", count - 2)
    library += "class Last(torch.utils.data.Dataset):\n    def __init__(self): self.f = lambda: 1\n"
    return {"library.py": library, "main.py": script("import library", "getattr(library, os.getenv('KIND'))()")}


def pickle_depth(count):
    return {"main.py": script("x = lambda: 1\n" + "x = [x]\n" * (count - 1), "x")}


def searched_files(count):
    """The last import sets the start method, which the script then sets again."""
    files = {f"m{n}.py": "import multiprocessing\nlock = multiprocessing.Lock()\n" for n in range(1, count)}
    files[f"m{count}.py"] = "import multiprocessing\nmultiprocessing.set_start_method('fork')\n"
    return {**files, "main.py": script(repeat("import m#\n", count), "lambda: 1")}


@pytest.mark.parametrize(
    ("program", "limit", "words"),
    [
        (nested_calls, limits.CALL_DEPTH, "nested calls"),
        (recursion, limits.RECURSION, "calls of one function at once"),
        (nested_imports, limits.IMPORT_DEPTH, "nested imports"),
        (alternatives, limits.ALTERNATIVES, "alternatives"),
        (picked_names, limits.PICKED_NAMES, "names to pick from"),
        (pickle_depth, limits.PICKLE_DEPTH, "deep"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_edge_of_a_limit(program, limit, words, tmp_path):
    assert analyse(tmp_path / "within", program(limit)) == (["SPN201"], [])
    codes, gaps = analyse(tmp_path / "past", program(limit + 1))
    assert codes == []
    assert [reason for _, _, reason in gaps if f"{limit:,} {words}" in reason], gaps


def test_edge_of_the_files_that_are_run_for_their_side_effects(tmp_path):
    assert analyse(tmp_path / "within", searched_files(limits.SEARCHED_FILES)) == ([], [])
    _, [(_, kind, reason)] = analyse(tmp_path / "past", searched_files(limits.SEARCHED_FILES + 1))
    assert kind == "limit"
    assert f"{limits.SEARCHED_FILES} imported files" in reason


def test_edge_of_the_code_that_is_searched_for_workers(tmp_path, monkeypatch):
    libraries = {
        "near.py": "import middle\ndef run(task): middle.run(task)\n",
        "middle.py": "import far\ndef run(task): far.run(task)\n",
        "far.py": "import multiprocessing\ndef run(task): multiprocessing.Process(target=task).start()\n",
    }
    files = {**libraries, "main.py": "import near\nif __name__ == '__main__':\n    near.run(lambda: 1)\n"}
    size = sum(map(len, libraries.values()))
    monkeypatch.setattr(limits, "GATED_CHARACTERS", size)
    assert analyse(tmp_path / "within", files) == (["SPN201"], [])
    monkeypatch.setattr(limits, "GATED_CHARACTERS", size - 1)
    codes, [(_, kind, reason)] = analyse(tmp_path / "past", files)
    assert (codes, kind) == ([], "limit")
    assert f"{size - 1} characters of imported code, and ended 2 files away" in reason


def test_edge_of_the_objects_in_one_hand_over(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PICKLED_OBJECTS", 40)
    within, past = ({"main.py": script("", f"[{'[], ' * count}[lambda: 1]]")} for count in (30, 41))
    assert analyse(tmp_path / "within", within) == (["SPN201"], [])
    codes, [(_, kind, reason)] = analyse(tmp_path / "past", past)
    assert (codes, kind) == ([], "limit")
    assert "40 pickled objects" in reason


def test_edge_of_the_steps(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "STEPS", 200)
    within, past = ({"main.py": script("def f(): return lambda: 1\n" + "x = 1\n" * n, "f()")} for n in (190, 200))
    assert analyse(tmp_path / "within", within) == (["SPN201"], [])
    codes, gaps = analyse(tmp_path / "past", past)
    assert codes == ["SPN001"]
    assert {kind for _, kind, reason in gaps if "limit of 200 steps" in reason} == {"limit", "hand-over"}


def test_edge_of_the_share_of_one_imported_call(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "STEPS", 100 * limits.DETOURS)

    def program(steps):
        library = "def last(): return lambda: 1\ndef make():\n" + "    x = 1\n" * steps + "    return last()\n"
        return {"library.py": library, "main.py": script("import library", "library.make()")}

    assert analyse(tmp_path / "within", program(90)) == (["SPN201"], [])
    codes, gaps = analyse(tmp_path / "past", program(100))
    assert codes == []
    assert {kind for _, kind, reason in gaps if "its share of the limit" in reason} == {"limit", "hand-over"}


def test_edge_of_the_runs_of_one_entry(tmp_path, monkeypatch):
    files = {"library.py": "def make(n): return lambda: n\n", "main.py": script("import library", "library.make(1)")}
    monkeypatch.setattr(limits, "ROUNDS", 2)
    assert analyse(tmp_path, files) == (["SPN201"], [])
    monkeypatch.setattr(limits, "ROUNDS", 1)
    codes, gaps = analyse(tmp_path, files)
    assert codes == []
    assert [reason for _, kind, reason in gaps if kind == "limit" and "1 runs of one entry" in reason]


@pytest.mark.parametrize(
    ("body", "value"),
    [
        (f"x = [{'0, ' * limits.CONTAINER_ITEMS}lambda: 1]", "x[-1]"),
        (f"x = []\nfor n in [{repeat('#, ', limits.UNROLLED_ITEMS + 1)}]: x.append(lambda: n)", "x"),
        ("x = lambda: 1\n" + repeat("if os.getenv('KIND') == '#': x = #\n", limits.CONSTANTS + 1), "x"),
        (f"x = {{'{'k' * (limits.STRING_LENGTH + 1)}': lambda: 1}}", "x"),
        (
            f"import copy\nx = {'[' * (limits.COPY_DEPTH + 1)}lambda: 1{']' * (limits.COPY_DEPTH + 1)}",
            "copy.deepcopy(x)",
        ),
    ],
    ids=["positions", "rounds", "constants", "string", "copy"],
)
def test_limit_on_precision_loses_no_hazard(body, value, tmp_path):
    assert analyse(tmp_path, {"main.py": script(body, value)}) == (["SPN201"], [])


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("import elsewhere\nwork = elsewhere.make()", "elsewhere.make, which is not catalogued"),
        ("import pickle\nwork = pickle.loads(input())", "does not model"),
        ("from unfinished import work", "cannot be read or parsed"),
    ],
)
def test_unknown_target_is_a_gap_at_its_hand_over(body, why, tmp_path):
    text = f"import multiprocessing\n{body}\ndef main():\n    multiprocessing.Process(target=work).start()\n"
    _, gaps = analyse(tmp_path, {"main.py": text, "unfinished.py": "def work(:\n"})
    [(line, reason)] = [(line, reason) for line, kind, reason in gaps if kind == "hand-over"]
    assert line == text.count("\n")
    assert reason.startswith("target goes to a Process")
    assert why in reason


def test_unparsed_file_that_is_called_into_is_a_gap(tmp_path):
    text = "import multiprocessing, store\ndef main():\n    store.get()\n    multiprocessing.Process().start()\n"
    _, gaps = analyse(tmp_path, {"main.py": text, "store.py": "def get(:\n"})
    [(_, kind, reason)] = gaps
    assert (kind, reason.partition(" by Python")[0]) == ("import", "store.py cannot be read, or parsed")


def test_parameter_is_a_gap_as_the_work_but_not_as_its_data(tmp_path):
    text = (
        "import multiprocessing\ndef run(work, data):\n    multiprocessing.Process(target=work, args=(data,)).start()\n"
    )
    assert analyse(tmp_path, {"main.py": text}) == (
        [],
        [
            (
                3,
                "hand-over",
                "target goes to a Process unchecked, because it comes from a parameter, and no call was seen",
            )
        ],
    )


def test_hand_over_in_another_file_is_a_gap_at_the_call(tmp_path):
    library = "import multiprocessing\ndef start(work):\n    multiprocessing.Process(target=work).start()\n"
    text = "import library, pickle\nif __name__ == '__main__':\n    library.start(pickle.loads(input()))\n"
    _, [(line, kind, reason)] = analyse(tmp_path, {"library.py": library, "main.py": text})
    assert (line, kind) == (3, "hand-over")
    assert "(at library.py:3)" in reason


def test_plain_data_is_no_gap(tmp_path):
    assert analyse(tmp_path, {"main.py": script("import os", "os.getcwd(), len(input()), [1.5]")}) == ([], [])


@pytest.mark.parametrize(
    ("text", "gaps"),
    [
        ("import os.path, torch.nn, library\nfrom library import name", []),
        ("\nimport elsewhere.inner", [(2, "elsewhere.inner was not found in the project or the catalogue")]),
        ("def f():\n    from elsewhere import a, b", [(2, "elsewhere was not found in the project or the catalogue")]),
        ("from .absent import name", [(1, ".absent was not found in the project")]),
    ],
)
def test_missing_import_is_a_gap_even_in_a_file_without_workers(text, gaps, tmp_path):
    expected = [(line, "import", reason) for line, reason in gaps]
    assert analyse(tmp_path, {"library.py": "name = 1\n", "main.py": text}) == ([], expected)


def test_import_of_a_file_past_the_size_limit_is_a_gap(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_CHARACTERS", 100)
    files = {"fits.py": "#" * 100, "large.py": "#" * 101, "main.py": "import fits\nimport large\n"}
    assert analyse(tmp_path, files) == ([], [(2, "import", "large cannot be read, or is past the limit on size")])


def test_pickling_hook_may_hand_on_the_loader_that_sends_its_object(tmp_path):
    text = """\
import elsewhere
from torch.utils.data import DataLoader

class Items:
    def __getstate__(self):
        elsewhere.note(self.loader)
        return {"size": lambda: 1}

if __name__ == "__main__":
    items = Items()
    items.loader = DataLoader(items, num_workers=2)
    list(items.loader)
"""
    codes, gaps = analyse(tmp_path, {"main.py": text})
    assert (codes, [gap for gap in gaps if gap[1] == "limit"]) == (["SPN201"], [])


def test_edge_of_the_steps_after_which_entries_get_fewer(tmp_path, monkeypatch):
    calls = "    idle()\n" * (limits.STEPS // limits.LATE_DETOURS)
    text = (
        "import multiprocessing\ndef idle(): pass\ndef make(): return lambda: 1\n"
        f"def train():\n{calls}    multiprocessing.Process(target=make()).start()\n"
    )
    assert analyse(tmp_path / "within", {"main.py": text}) == (["SPN201"], [])
    monkeypatch.setattr(limits, "ALL_STEPS", 1)
    codes, gaps = analyse(tmp_path / "past", {"main.py": text})
    assert codes == []
    assert any(kind == "limit" and "share of the limit" in reason for _, kind, reason in gaps)


@pytest.mark.parametrize(("test", "codes"), [(True, ["SPN201"]), (False, [])])
def test_name_is_sought_through_a_web_of_star_imports(test, codes, tmp_path):
    """It has sixteen million paths."""
    files = {f"m{n}.py": "".join(f"from m{other} import *\n" for other in range(n)) for n in range(1, 26)}
    files |= {"m0.py": f"if {test}: value = [lambda: 1]\n", "main.py": script("from m25 import *", "value")}
    assert analyse(tmp_path, files)[0] == codes


@pytest.mark.parametrize("pick", ["getattr(library, name)", "library.__dict__[name]", "vars(library)[name]"])
def test_edge_of_the_module_whose_functions_the_gate_considers(pick, tmp_path):
    def program(count):
        start = "import multiprocessing\ndef start(task): multiprocessing.Process(target=task).start()\n"
        main = f"import library\ndef main():\n    name = 'st' + 'art'\n    {pick}(lambda: 1)\n"
        return {"library.py": start + repeat("name# = #\n", count - 2), "main.py": main}

    assert analyse(tmp_path / "within", program(limits.PICKED_FUNCTIONS)) == (["SPN201"], [])
    codes, [(line, kind, reason)] = analyse(tmp_path / "past", program(limits.PICKED_FUNCTIONS + 1))
    assert (codes, line, kind) == ([], 4, "limit")
    assert "left out the functions of library" in reason


def test_edge_of_the_steps_for_confirming_a_finding(tmp_path, monkeypatch):
    text = (
        "import multiprocessing, os\ndef main():\n"
        "    if os.getenv('DEBUG'): tasks, count = [lambda: 1], 0\n    else: tasks, count = [print], 1\n"
        "    if count * 2: multiprocessing.Process(target=sorted(tasks)[0]).start()\n"
    )
    assert analyse(tmp_path / "within", {"main.py": text}) == ([], [])
    monkeypatch.setattr(limits, "CONFIRMING_STEPS", 0)
    codes, gaps = analyse(tmp_path / "past", {"main.py": text})
    assert codes == ["SPN201"]
    assert "steps for confirming a finding" in str(gaps)


def test_functions_that_all_call_each_other_leave_steps_for_the_rest(tmp_path):
    calls = "".join(f"    if node.kind == {n}: visit{n}(node.child, {n}, seen + [node])\n" for n in range(8))
    visitors = "".join(f"def visit{n}(node, origin, seen):\n    seen.append(lambda: origin)\n{calls}" for n in range(4))
    program = script(
        f"import tree\n{visitors}def make(root):\n    visit0(root, 0, [])\n    return lambda: 1", "make(tree.ROOT)"
    )
    codes, gaps = analyse(tmp_path, {"main.py": program})
    assert codes == ["SPN201"]
    assert [reason for _, kind, reason in gaps if kind == "limit" and "1 in a long entry" in reason]


@pytest.mark.parametrize(("filler", "codes"), [("hold", []), ("reserve", ["SPN401"])])
def test_worker_that_is_cut_short_may_fill_a_registry_as_the_parent_did(filler, codes, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "STEPS", 10 * limits.DETOURS)
    program = (
        "from multiprocessing import Process\nHELD = {}\n"
        "def hold(path): HELD[path] = True\ndef reserve(path): HELD[path] = True\n"
        f"def work(path):\n    print(HELD.get(path))\n{'    tries = 1; ' + 'tries += 1; ' * 30}\n    hold(path)\n"
        f"if __name__ == '__main__':\n    {filler}(input())\n    Process(target=work, args=(input(),)).start()\n"
    )
    assert analyse(tmp_path, {"main.py": program})[0] == codes


def test_unknown_start_method_is_a_gap(tmp_path):
    codes, gaps = analyse(tmp_path, {"main.py": script("multiprocessing.set_start_method(input(), True)", "lambda: 1")})

    assert "SPN201" not in codes
    assert gaps == [
        (4, "hand-over", "the work goes to a Process unchecked, because the start method is not known, and may be fork")
    ]
