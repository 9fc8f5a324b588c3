import pytest

from flake8_spawnsafe.checking.selection import selected_codes
from flake8_spawnsafe.rules import RULES
from flake8_spawnsafe.settings import Settings
from tests.support.command import reported, write
from tests.support.linting import lint


@pytest.mark.parametrize(
    ("select", "ignore", "expected"),
    [
        (None, None, set(RULES) - {"SPN901"}),
        (("SPN",), ("SPN1", "SPN2", "SPN3"), {"SPN001", "SPN401", "SPN402", "SPN403", "SPN404"}),
        (("SPN", "SPN9"), None, set(RULES)),
        (("SPN901",), None, {"SPN001", "SPN901"}),
        (("SPN301",), ("SPN3",), {"SPN001", "SPN301"}),
        (("SPN4",), ("SPN402", "SPN001"), {"SPN401", "SPN403", "SPN404"}),
        (("SPN4",), ("SPN4",), {"SPN001"}),
    ],
)
def test_selected_codes(select, ignore, expected):
    assert selected_codes(Settings(select=select, ignore=ignore)) == expected


def test_noqa_means_what_it_means_to_flake8(tmp_path, monkeypatch):
    start = "from multiprocessing import Process\ndef main():\n    Process(target=lambda: 1"
    silenced = [
        ").start()  # noqa",
        ").start()  # NOQA:SPN201",
        ").start()  # noqa: E501, SPN2 as it is only a test",
        ").start()  # noqa: SPN",
        ', name="""\n""").start()  # noqa: SPN201',
        ") \\\n        .start()  # noqa: SPN201",
        ").start()\n# flake8: noqa",
    ]
    not_silenced = [
        ").start()  # noqa: SPN202",
        ").start()  # noqa: E501",
        ").start()  #noqa",
        ",\n    ).start()  # noqa: SPN201",
        ").start()\nx = 1  # flake8: noqa",
    ]
    project = tmp_path / "project"
    write(project, {f"m{index:02}.py": start + end for index, end in enumerate(not_silenced + silenced)})
    (project / ".git").rmdir()
    by_flake8 = [report.path for report in lint([project], tmp_path / "copy", "--select=SPN")[project]]
    monkeypatch.chdir(project)
    by_command = [place.partition(":")[0] for place in reported()]
    assert by_command == by_flake8 == [f"m{index:02}.py" for index in range(len(not_silenced))]
