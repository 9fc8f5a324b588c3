"""Real picklers refuse each value that the catalogue says they do."""

import importlib.util
import json
import re
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.running import run

ROWS = tomllib.loads(Path(__file__).with_name("values.toml").read_text(encoding="utf-8"))
ALSO_NEEDS = {
    "MeCab.Tagger": "unidic_lite",
    "decord.VideoReader": "cv2",
    "fugashi.GenericTagger": "unidic_lite",
    "fugashi.Tagger": "unidic_lite",
    "google.cloud.storage.Client": "google.cloud.storage",
    "imageio.get_reader": "imageio_ffmpeg",
    "openslide.OpenSlide": "tifffile",
    "openslide.open_slide": "tifffile",
    "pandas.HDFStore": "tables",
    "sudachipy.Dictionary": "sudachidict_core",
    "sudachipy.Tokenizer": "sudachidict_core",
    "tkinter.Misc": "_tkinter",
    "tkinter.Variable": "_tkinter",
    "torch.utils.tensorboard.SummaryWriter": "tensorboard",
    "torchvision.datasets.PCAM": "h5py",
    "tree_sitter.Language": "tree_sitter_python",
    "tree_sitter.Node": "tree_sitter_python",
    "tree_sitter.Query": "tree_sitter_python",
    "tree_sitter.Tree": "tree_sitter_python",
    "xlrd.open_workbook": "xlwt",
}
# Today's releases no longer have these.
REMOVED_SINCE = ("cv2.CascadeClassifier", "mediapipe.solutions")
# Other versions word their errors differently, and dill carries less on some.
WORDED_FOR = (3, 11)
# Each is or holds a number, which pickle takes, and which means nothing in the child.
PICKLED_BUT_USELESS = {"os.dup", "os.eventfd", "os.memfd_create", "os.open", "os.pipe.end", "serial.Serial"}
# Each takes a server, a driver, a terminal, a system library or a running test to make, and so has no row.
NEED_MORE_THAN_A_PACKAGE = {
    "curses.initscr",
    "curses.newpad",
    "curses.newwin",
    "kafka.KafkaConsumer",
    "kafka.KafkaProducer",
    "pika.BlockingConnection",
    "pika._Channel",
    "pyodbc.Cursor",
    "pyodbc.connect",
    "pytest._capfd",
    "pytest._caplog",
    "pytest._capsys",
    "pytest._request",
    "turbojpeg.TurboJPEG",
    "websocket.create_connection",
}
# Some pickler writes these, and then cannot read them back.
NEVER_ARRIVE = {
    "ctypes.CDLL",
    "ctypes._Array",
    "ctypes.cdll.LoadLibrary",
    "ctypes.create_string_buffer",
    "django.core.management.base.BaseCommand",
    "fastapi.FastAPI",
    "h5py.AttributeManager",
    "jinja2.Template",
    "pymongo.collection.Collection",
    "pymongo.database.Database",
    "tqdm.tqdm",
}


def is_installed(name):
    if "epoll" in name.lower():
        return sys.platform == "linux"
    if name.startswith(REMOVED_SINCE):
        return False
    try:
        return all(map(importlib.util.find_spec, (name.partition(".")[0], ALSO_NEEDS.get(name, "os"))))
    except ModuleNotFoundError:  # A part of a dotted name.
        return False


def is_refused_by_this_python(hazard):
    minor = sys.version_info.minor
    return int((hazard.since or "3.0")[2:]) <= minor <= int((hazard.until or "3.99")[2:])


def is_worded(errors, hazard):
    """Three dots in an entry's error stand for any text."""
    if re.search("AuthenticationString|through inheritance", errors["pickle"]) and not hazard.only_as_task:
        return True  # A starting process lets that pass, and meets the entry's error next.
    pattern = ".*".join(map(re.escape, hazard.error.removeprefix("_pickle.").split("...")))
    return not hazard.error or re.fullmatch(pattern, errors["pickle"], re.DOTALL)


def test_every_unpicklable_entry_has_a_row(bundled_entries):
    refused = {name for name, entry in bundled_entries.items() if entry.unpicklable}
    assert refused - PICKLED_BUT_USELESS - NEED_MORE_THAN_A_PACKAGE == ROWS.keys()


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
    carried = {(name, pickler) for name in names for pickler, error in errors[name].items() if not error}
    listed = {(name, pickler) for name in names for pickler in hazards[name].carried_by}
    assert {name for name, _ in carried - listed} <= NEVER_ARRIVE
    if sys.version_info[:2] == WORDED_FOR:
        assert listed - carried == set()
        assert {name: errors[name]["pickle"] for name in names if not is_worded(errors[name], hazards[name])} == {}
