"""`spawnsafe server`, from outside. Most tests share one server, each with a project of its own."""

import sys
from pathlib import Path

import pytest

from tests.support.command import DATASET, LAMBDA, SCRIPT, spawnsafe, write
from tests.support.editor import Editor

SERVER = [sys.executable, "-m", "flake8_spawnsafe", "server"]
MENDED = DATASET.replace("lmdb.open(path)", "path")
EXAMPLE = (Path(__file__).parents[2] / "examples" / "dataset.py").read_text("utf-8")
RESOLVING = {
    "general": {"positionEncodings": ["utf-8"]},
    "workspace": {"workspaceEdit": {"documentChanges": True}},
    "textDocument": {"codeAction": {"dataSupport": True, "resolveSupport": {"properties": ["edit"]}}},
}


@pytest.fixture(scope="module")
def shared_editor(tmp_path_factory):
    with Editor(SERVER, tmp_path_factory.mktemp("server")) as editor:
        yield editor


@pytest.fixture
def editor(shared_editor, tmp_path):
    write(tmp_path, {"dataset.py": DATASET, "train.py": SCRIPT, "job.py": ""})
    shared_editor.root = tmp_path.resolve()
    yield shared_editor
    for name in list(shared_editor.texts):
        close(shared_editor, name)


def close(editor, name):
    editor.notify("textDocument/didClose", {"textDocument": {"uri": editor.uri(name)}})
    del editor.texts[name]
    editor.diagnostics(name, until=lambda found: not found)


def codes(diagnostics):
    return [diagnostic["code"] for diagnostic in diagnostics]


def start(diagnostic):
    return diagnostic["range"]["start"]["line"], diagnostic["range"]["start"]["character"]


def test_a_diagnostic_has_its_route_and_its_page(editor):
    [found] = editor.type("train.py")
    assert (found["code"], found["source"], found["severity"], start(found)[0]) == ("SPN301", "spawnsafe", 1, 6)
    cause = found["relatedInformation"][0]["location"]
    assert (cause["uri"], start(cause)) == (editor.uri("dataset.py"), (6, 19))

    def hover(position):
        return editor.request(
            "textDocument/hover", {"textDocument": {"uri": editor.uri("train.py")}, "position": position}
        )

    assert hover(found["range"]["start"])["contents"]["value"] == spawnsafe("rule", "SPN301").stdout
    assert hover({"line": 0, "character": 0}) is None


def test_positions_count_utf_16_units_and_no_form_feed_ends_a_line(editor):
    [found] = editor.type("job.py", "# \f\u2028\r\n" + LAMBDA)
    assert found["range"] == {"start": {"line": 5, "character": 36}, "end": {"line": 5, "character": 45}}


def test_importers_follow_an_unsaved_edit_until_it_is_dropped(editor):
    assert codes(editor.type("train.py")) == ["SPN301"]
    assert editor.type("dataset.py", MENDED) == []
    assert editor.diagnostics("train.py") == []
    close(editor, "dataset.py")
    assert codes(editor.diagnostics("train.py")) == ["SPN301"]


def test_an_unsaved_file_counts_from_its_first_import(editor):
    editor.type("dataset.py", MENDED)
    assert editor.type("train.py") == []


def test_changes_on_disk_are_seen_without_being_told(editor):
    (editor.root / "dataset.py").unlink()
    assert "SPN301" not in codes(editor.type("train.py"))
    for files, expected in [
        ({"dataset.py": DATASET}, ["SPN301"]),
        ({"dataset.py": MENDED}, []),
        ({"dataset.py": DATASET, "pyproject.toml": "[tool.spawnsafe]\nignore = ['lmdb']\n"}, []),
        ({"pyproject.toml": "[tool.spawnsafe]\nignore = 3\n"}, ["SPN001"]),
        ({"pyproject.toml": "[tool.spawnsafe]\nexclude = ['train.py']\n"}, []),
        ({"pyproject.toml": ""}, ["SPN301"]),
    ]:
        write(editor.root, files)
        assert codes(editor.type("train.py")) == expected, files


def test_the_baseline_is_honoured_as_soon_as_it_is_written(editor):
    write(editor.root, {"pyproject.toml": "[tool.spawnsafe]\nbaseline = 'known.json'\n"})
    assert codes(editor.type("train.py")) == ["SPN001"]
    spawnsafe("check", str(editor.root), "--write-baseline", str(editor.root / "known.json"))
    editor.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": editor.uri("known.json"), "type": 1}]})
    assert editor.diagnostics("train.py") == []
    assert codes(editor.type("train.py", SCRIPT + LAMBDA.replace("main", "other"))) == ["SPN201"]


def test_a_setting_that_does_nothing_is_told(editor):
    write(editor.root, {"pyproject.toml": "[tool.spawnsafe]\nselect = []\n"})
    assert editor.type("train.py") == []
    assert "no rule" in editor.receive(lambda sent: sent.get("method") == "window/showMessage")["params"]["message"]


def test_findings_stay_and_move_while_a_line_is_half_typed(editor):
    editor.type("train.py")
    editor.type("dataset.py")
    [kept] = editor.type("dataset.py", "x = (\n\n" + DATASET)
    assert (kept["code"], start(kept)) == ("SPN301", (8, 19))
    assert editor.actions("dataset.py", kept) == []
    [found] = editor.diagnostics("train.py")
    assert start(found["relatedInformation"][0]["location"]) == (8, 19)


def test_a_file_that_never_parsed_does_not_pass_for_clean(editor):
    assert codes(editor.type("job.py", "x = (\n")) == ["SPN001"]


@pytest.mark.parametrize("text", [LAMBDA, LAMBDA.replace("\n", "\r\n"), LAMBDA.rstrip()], ids=["LF", "CRLF", "no end"])
def test_a_quick_fix_is_what_the_command_writes(editor, text):
    [found] = editor.type("job.py", text)
    fix, _ = editor.actions("job.py", found)
    assert (editor.root / "job.py").read_text() == ""
    write(editor.root, {"job.py": text.encode()})
    spawnsafe("fix", "--unsafe-fixes", str(editor.root / "job.py"))
    fixed = editor.edited("job.py", fix["edit"]["changes"][editor.uri("job.py")])
    assert fixed == (editor.root / "job.py").read_bytes().decode() != text


def test_a_quick_fix_mends_only_its_own_finding(editor):
    _, second = editor.type("job.py", LAMBDA + "\n\ndef other():\n    Process(target=lambda: 2).start()\n")
    fix, _ = editor.actions("job.py", second)
    fixed = editor.edited("job.py", fix["edit"]["changes"][editor.uri("job.py")])
    assert ("lambda: 1" in fixed, "lambda: 2" in fixed) == (True, False)


@pytest.mark.parametrize("is_open", [False, True])
def test_a_cause_in_another_file_is_fixed_there(editor, is_open):
    write(editor.root, {"dataset.py": EXAMPLE})
    if is_open:
        editor.type("dataset.py", f"# unsaved\n{EXAMPLE}")
    [found] = editor.type("train.py")
    fix, _ = editor.actions("train.py", found)
    assert fix["title"].startswith("Fix SPN301 in dataset.py: ")
    assert fix["isPreferred"]
    fixed = editor.edited("dataset.py", fix["edit"]["changes"][editor.uri("dataset.py")])
    assert fixed.startswith("# unsaved") == is_open
    assert editor.type("dataset.py", fixed) == editor.type("train.py") == []
    assert (editor.root / "dataset.py").read_text() == EXAMPLE


def test_an_unsafe_fix_is_marked_and_not_preferred(editor):
    [found] = editor.type("job.py", "from multiprocessing import Process\n\nProcess(target=print).start()\n")
    fix, _ = editor.actions("job.py", found)
    assert (fix["title"].partition(":")[0], fix["isPreferred"]) == ("Fix SPN102 (unsafe)", False)


def test_a_config_file_that_the_editor_reports_is_read_again(editor):
    script = "import hydra\nfrom omegaconf import OmegaConf\n" + SCRIPT.replace("from dataset import Captions\n", "")
    script = script.replace('Captions("db")', 'hydra.utils.instantiate(OmegaConf.load("data.yaml"))')
    write(editor.root, {"data.yaml": "_target_: dataset.Captions\npath: db\n"})
    assert codes(editor.type("train.py", script)) == ["SPN301"]
    write(editor.root, {"data.yaml": "_target_: builtins.list\n"})
    editor.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": editor.uri("data.yaml"), "type": 2}]})
    assert editor.diagnostics("train.py") == []


def test_an_excluded_file_is_not_rewritten(editor):
    write(editor.root, {"dataset.py": EXAMPLE, "pyproject.toml": "[tool.spawnsafe]\nexclude = ['dataset.py']\n"})
    [found] = editor.type("train.py")
    assert [action["title"] for action in editor.actions("train.py", found)] == ["Add # noqa: SPN301"]


@pytest.mark.parametrize(
    ("end", "expected"),
    [
        (").start()\r\n", ").start()  # noqa: SPN201\r\n"),
        (").start()  # noqa: E501 (why)", ").start()  # noqa: SPN201, E501 (why)"),
        (") \\\n        .start()\n", ") \\\n        .start()  # noqa: SPN201\n"),
        (', name="""\n""").start()\n', ', name="""\n""").start()  # noqa: SPN201\n'),
    ],
)
def test_add_noqa(editor, end, expected):
    beginning = LAMBDA.removesuffix(").start()\n")
    [found] = editor.type("job.py", beginning + end)
    text = editor.edited("job.py", editor.actions("job.py", found)[-1]["edit"]["changes"][editor.uri("job.py")])
    assert text == beginning + expected
    assert editor.type("job.py", text) == []


def test_an_editor_that_resolves_edits_and_counts_bytes(tmp_path):
    write(tmp_path, {"job.py": LAMBDA, "dataset.py": DATASET})
    with Editor([*SERVER, "--stdio", "--proven-only"], tmp_path, RESOLVING) as editor:
        assert editor.messages[0]["result"]["capabilities"]["codeActionProvider"]["resolveProvider"]
        assert editor.type("dataset.py") == []
        [found] = editor.type("job.py")
        assert start(found) == (4, 39)
        fix, _ = editor.actions("job.py", found)
        assert "edit" not in fix
        [change] = editor.request("codeAction/resolve", fix)["edit"]["documentChanges"]
        assert change["textDocument"]["version"]

        editor.type("job.py", "\n" + LAMBDA)
        assert "edit" not in editor.request("codeAction/resolve", fix)
        assert editor.messages[-2]["params"]["message"] == "spawnsafe: not fixed: the file has changed"

        editor.request("shutdown", None)
        editor.notify("exit", None)
        assert editor.process.wait(60) == 0
