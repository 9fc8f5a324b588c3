"""The project's config files are read as data, and one that cannot be is unknown."""

import pytest

from flake8_spawnsafe import limits
from flake8_spawnsafe.analysis import Run
from flake8_spawnsafe.project.composed_configs import compose, interpolated
from tests.support.command import write

JOBS = "class Job:\n    def __init__(self):\n        self.step = lambda: 1\n"
SCRIPT = """\
import json, pydoc, tomllib, yaml
from multiprocessing import Process

if __name__ == "__main__":
    with open("{name}", "rb") as file:
        config = {load}(file)
    Process(target=pydoc.locate(config["job"])()).start()
"""
LOADERS = {"yaml": "yaml.safe_load", "json": "json.load", "toml": "tomllib.load"}
ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(25))


def analyse(folder, suffix, text):
    name = f"config.{suffix}"
    script = SCRIPT.format(name=name, load=LOADERS[suffix])
    write(folder, {".git/HEAD": "", "jobs.py": JOBS, name: text, "main.py": script})
    return Run().analyse(str(folder / "main.py"), script)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("yaml", "size: 1\njob: jobs.Job\n"),
        ("yaml", "base: &base\n  job: jobs.Job\n<<: *base\n"),
        ("yaml", b"\xef\xbb\xbfsize: 1\r\njob: jobs.Job\r\n"),
        ("json", '{\n"job": "jobs.Job"}'),
        ("toml", "size = 1\njob = 'jobs.Job'\n"),
    ],
    ids=["yaml", "merge key", "BOM and CRLF", "json", "toml"],
)
def test_route_begins_at_the_config_line(suffix, text, tmp_path):
    [finding] = analyse(tmp_path, suffix, text).findings
    first = finding.route[0]
    assert (finding.code, first.location.path, first.location.line) == ("SPN201", str(tmp_path / f"config.{suffix}"), 2)
    assert first.note == "the config names jobs.Job here"


@pytest.mark.parametrize(
    ("suffix", "text", "reason"),
    [
        ("yaml", "job: [jobs.Job", "is not valid YAML"),
        ("json", "{job", "is not valid JSON"),
        ("toml", "job =", "is not valid TOML"),
        ("yaml", "[" * 50_000, "nested too deeply"),
        ("json", "[" * 50_000, "nested too deeply"),
        ("yaml", "job: jobs.Job\n" + ALIAS_BOMB, "past the limit of 5,000 values"),
        ("yaml", "job: jobs.Job\n" + "#" * limits.CONFIG_BYTES, "past the limit of 200,000 bytes"),
        ("yaml", b"job: \xe9", "cannot be read as UTF-8"),
    ],
    ids=["yaml", "json", "toml", "deep yaml", "deep json", "aliases", "huge", "encoding"],
)
def test_unreadable_config_is_a_gap(suffix, text, reason, tmp_path):
    findings, gaps = analyse(tmp_path, suffix, text)
    [gap] = [gap for gap in gaps if gap.kind == "config"]
    assert (findings, gap.location.line) == ([], 6)
    assert gap.reason.startswith(f"config.{suffix} ") and reason in gap.reason


def test_tag_is_not_obeyed(tmp_path):
    marker = tmp_path / "made"
    assert analyse(tmp_path, "yaml", f"job: !!python/object/apply:os.mkdir ['{marker}']\n").findings == []
    assert not marker.exists()


def test_composition_follows_defaults_overrides_and_packages(tmp_path):
    files = {
        "main.yaml": "defaults:\n  - data: small\n  - model: ???\n  - run: quick\n  - _self_\nseed: 1\n",
        "data/base.yaml": "size: 1\nseed: ${seed}\n",
        "data/small.yaml": "size: 2\n",
        "data/large.yaml": "defaults:\n  - base\nsize: 3\nname: set_${.size}\n",
        "run/quick.yaml": "# @package _global_\ndefaults:\n  - override /data: large\nepochs: 4\nnow: ${now:x}\n",
    }
    write(tmp_path, files)
    expected = {"data": {"size": 3, "seed": 1, "name": "set_3"}, "model": ..., "epochs": 4, "now": ..., "seed": 1}
    assert interpolated(compose(str(tmp_path), "main")) == expected


def test_references_that_go_round_are_unknown():
    assert interpolated({"a": "${b}", "b": "${a}", "c": "x${c}"}) == {"a": ..., "b": ..., "c": ...}
