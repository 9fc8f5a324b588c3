"""Files as users save them give the findings of clean ones."""

from pathlib import Path

import pytest

from tests.support.analysing import findings, flake8
from tests.support.command import write

FILES = {
    "library.py": """\
#
# Données
import lmdb
from torch.utils.data import (
    DataLoader,
    Dataset,
)


class Images(Dataset):
    '''Légendes.'''

    def __init__(self):
        self.name, self.env = "été", lmdb.open("db")

    def batches(self):
        return list(DataLoader(self, num_workers=2))
""",
    "main.py": """\
#
# Entraînement
from library import Images


def main():
    images = Images()
    images.name, images.scale = "é", lambda: 1
    images.batches()
""",
}
SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "coding line": lambda text: text.replace("#", "# -*- coding: latin-1 -*-", 1).encode("latin-1"),
    "tabs": lambda text: text.replace("    ", "\t"),
    "form feed on its own line": lambda text: text.replace("\n\n", "\n\f\n").encode(),
    "form feed before a statement": lambda text: _after_form_feeds(text).encode(),
    "line separators in a comment": lambda text: text.replace("#", "#\u2028\x85\x1c\v", 1).encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "no final newline": lambda text: text.rstrip(),
}


def _after_form_feeds(text):
    for start in ("import ", "from ", "class ", "def "):
        text = text.replace(f"\n{start}", f"\n\f{start}")
    return text


def report():
    """Without columns, which tabs move."""
    return [line.split(":", 3)[:2] + line.split(":", 3)[3:] for line in flake8("--select=SPN,E9")]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("form", SAVED)
def test_saved_form_changes_no_finding(form, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(".", FILES)
    clean = report()
    assert [text.split()[0] for *_, text in clean] == ["SPN301", "SPN201", "SPN301"]
    write(".", {name: SAVED[form](FILES[name])})
    assert report() == clean


@pytest.mark.parametrize(
    ("cls", "method"),
    [
        pytest.param("图像", "批次", id="letters"),
        pytest.param("छवियाँ", "बैच", id="combining marks"),
    ],
)
def test_non_ascii_names(cls, method, tmp_path):
    write(tmp_path, {name: text.replace("Images", cls).replace("batches", method) for name, text in FILES.items()})
    assert [finding.code for finding in findings(tmp_path / "main.py")] == ["SPN201", "SPN301"]
    [finding] = findings(tmp_path / "library.py")
    assert f"{cls}.env" in finding.message


@pytest.mark.parametrize("form", ["CRLF", "BOM", "coding line", "tabs"])
def test_columns_count_characters_in_both_files(form, tmp_path):
    write(tmp_path, {name: SAVED[form](text) for name, text in FILES.items()})
    spans = []
    for finding in findings(tmp_path / "main.py"):
        cause = finding.cause
        line = FILES[Path(cause.path).name].split("\n")[cause.line - 1]
        spans.append(line.replace("    ", "\t" if form == "tabs" else "    ")[cause.column - 1 : cause.end_column - 1])
    assert spans == ["lambda: 1", 'lmdb.open("db")']
