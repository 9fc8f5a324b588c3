"""Real picklers refuse each value that the catalogue says they do."""

import importlib.util
import json
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.running import run

ROWS = tomllib.loads(Path(__file__).with_name("values.toml").read_text(encoding="utf-8"))
ALSO_NEEDS = {"torch.utils.tensorboard.SummaryWriter": "tensorboard", "torchvision.datasets.PCAM": "h5py"}
# A number, which pickle takes, and which means nothing in the child.
PICKLED_BUT_USELESS = {"os.pipe.end"}


def is_installed(name):
    return all(importlib.util.find_spec(package) for package in (name.partition(".")[0], ALSO_NEEDS.get(name, "os")))


def is_refused_by_this_python(hazard):
    minor = sys.version_info.minor
    return int((hazard.since or "3.0")[2:]) <= minor <= int((hazard.until or "3.99")[2:])


def test_every_unpicklable_entry_has_a_row(bundled_entries):
    assert {name for name, entry in bundled_entries.items() if entry.unpicklable} - PICKLED_BUT_USELESS == ROWS.keys()


@pytest.mark.running
def test_picklers_refuse_each_value(bundled_entries, tmp_path):
    """One test, since one program builds them all: importing the libraries takes most of its time."""
    hazards = {name: bundled_entries[name].unpicklable for name in ROWS if is_installed(name)}
    names = [name for name, hazard in hazards.items() if is_refused_by_this_python(hazard)]
    (tmp_path / "empty.txt").touch()
    (tmp_path / "table.csv").write_text("a\n1\n")

    outcome = run(tmp_path, "spawn", arguments=[str(Path(__file__).with_name("pickle_values.py")), *names])

    assert outcome.succeeded, outcome.stderr
    errors = json.loads(outcome.stdout)
    assert list(errors) == names
    carried = [(name, pickler) for name in names for pickler, error in errors[name].items() if not error]
    assert [(name, pickler) for name, pickler in carried if pickler not in hazards[name].carried_by] == []
