from pathlib import Path

import pytest

from flake8_spawnsafe import api
from tests.support.command import DATASET, LAMBDA, SCRIPT, notebook, write


def test_paths_give_findings_with_their_cause_and_route(tmp_path):
    write(tmp_path, {"dataset.py": DATASET, "train.py": SCRIPT})
    latent, proven = api.check_paths(tmp_path)
    assert (latent.latent, proven.latent) == (True, False)
    assert proven.cause == latent.location == api.Location(str(tmp_path.resolve() / "dataset.py"), 7, 20, 7, 35)
    assert proven.route[0].location == proven.cause
    assert proven.route[-1].location.path == proven.location.path
    assert api.check_paths(str(tmp_path), proven_only=True) == [proven]


def test_source_stands_in_for_its_file_and_each_call_sees_the_disk_anew(tmp_path):
    write(tmp_path, {"dataset.py": DATASET, "train.py": ""})
    assert [finding.code for finding in api.check_source(SCRIPT, tmp_path / "train.py")] == ["SPN301"]
    write(tmp_path, {"dataset.py": ""})
    assert api.check_source(SCRIPT, tmp_path / "train.py") == []


@pytest.mark.parametrize("source", [LAMBDA, LAMBDA.encode(), "\ufeff" + LAMBDA.replace("\n", "\r\n")])
def test_source_as_text_or_bytes(source):
    [finding] = api.check_source(source)
    assert (finding.code, finding.location.line, finding.location.column) == ("SPN201", 5, 36)
    assert api.check_source(source, ignore=["SPN2"]) == []


def test_a_notebook_is_addressed_by_cell():
    [finding] = api.check_source(notebook("# Title", LAMBDA), "n.ipynb")
    assert isinstance(finding.location, api.CellLocation)
    assert (finding.location.cell, finding.location.line) == (2, 5)


def test_mistakes_raise(tmp_path):
    with pytest.raises(api.SettingsError, match="selct"):
        api.check_source("", selct=["SPN1"])
    with pytest.raises(FileNotFoundError):
        api.check_paths(tmp_path / "missing.py")


def test_the_documented_example(monkeypatch, capsys):
    root = Path(__file__).parent.parent
    monkeypatch.chdir(root)
    exec((root / "docs/api.md").read_text(encoding="utf-8").split("```")[1].removeprefix("python"), {})
    assert capsys.readouterr().out.startswith("SPN301 ")
