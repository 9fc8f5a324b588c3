"""The error that is quoted for an open file is the one that pickle raises."""

import pickle
import sys

import pytest

from flake8_spawnsafe.analysis import Run
from flake8_spawnsafe.settings import Settings

IMPORTS = "import bz2, gzip, lzma, multiprocessing, pathlib, tarfile, tempfile, zipfile"
FILES = [
    *(f"open('a', {mode!r})" for mode in ("r", "w", "a+", "rb", "wb", "ab", "r+b", "wb+")),
    "open('a', 'rb', 0)",
    "open('a', mode='wb', buffering=0)",
    "pathlib.Path('a').open('wb')",
    "pathlib.Path('a').open('rb', buffering=0)",
    "gzip.open('a')",
    "gzip.open('a', 'rt')",
    "gzip.open('a', 'wb', 0)",
    "bz2.open('a', 'w')",
    "lzma.open('a')",
    "tarfile.open('a', 'w')",
    "zipfile.ZipFile('a', 'w')",
    "tempfile.NamedTemporaryFile()",
    "tempfile.NamedTemporaryFile('w')",
    "tempfile.NamedTemporaryFile('wb')",
]


def quoted_error(folder, expression, version):
    (folder / ".git").mkdir()
    text = f"{IMPORTS}\ndef main(mode):\n    multiprocessing.Process(target=print, args=({expression},)).start()\n"
    (finding,) = Run(Settings(target_version=version)).check(str(folder / "main.py"), text)
    return finding.error


@pytest.mark.parametrize("expression", FILES)
def test_error_is_pickles_own(expression, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").touch()
    namespace = {}
    exec(IMPORTS, namespace)
    with eval(expression, namespace) as file, pytest.raises(TypeError) as raised:
        pickle.dumps(file)

    assert quoted_error(tmp_path, expression, sys.version_info[:2]).startswith(f"TypeError: {raised.value}")


@pytest.mark.parametrize(("mode", "name"), [("'wb'", "BufferedWriter"), ("mode", "...")])
def test_words_of_python_3_14(mode, name, tmp_path):
    assert quoted_error(tmp_path, f"open('a', {mode})", (3, 14)) == f"TypeError: cannot pickle '{name}' instances"
