"""Writing small projects, and running the `spawnsafe` command on them inside the test's process."""

import contextlib
import io
import json
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from flake8_spawnsafe.cli.main import main

# SPN201 at line 5, column 36.
LAMBDA = """\
from multiprocessing import Process


def main():
    return "é😀" and Process(target=lambda: 1).start()
"""
# SPN301 at dataset.py:7, which a script reaches at its line 7.
DATASET = """\
import lmdb
from torch.utils.data import Dataset


class Captions(Dataset):
    def __init__(self, path):
        self.env = lmdb.open(path)
"""
SCRIPT = """\
from torch.utils.data import DataLoader

from dataset import Captions


def main():
    return list(DataLoader(Captions("db"), num_workers=2))
"""


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str


def write(folder, files):
    """Make `folder` a repository that holds these texts or bytes."""
    Path(folder, ".git").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())


def notebook(*cells, language="python"):
    """A notebook's JSON. A cell that begins with `# Title` is Markdown."""
    code = {"cell_type": "code", "outputs": [], "execution_count": None}
    entries = [
        {**({"cell_type": "markdown"} if cell.startswith("# Title") else code), "metadata": {}, "source": lines}
        for cell in cells
        for lines in [cell.splitlines(keepends=True)]
    ]
    metadata = {"language_info": {"name": language}}
    return json.dumps({"cells": entries, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4})


def spawnsafe(*arguments, stdin=""):
    stdout, stderr = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
    ):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
    return Outcome(status, stdout.getvalue(), stderr.getvalue())


def reported(*arguments, **options):
    """`path:line:column: CODE` for each finding of `spawnsafe check`."""
    outcome = spawnsafe("check", "--output-format=concise", *arguments, **options)
    assert outcome.status == (1 if outcome.stdout else 0), outcome.stderr
    return [line[: line.index(": SPN") + len(": SPN000")] for line in outcome.stdout.splitlines()]
