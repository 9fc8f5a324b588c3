"""A module that the packaging makes a command of reports all that it runs, as a script does."""

import pytest

from tests.support.analysing import found
from tests.support.command import write

PROGRAM = {
    "src/tool/__init__.py": "",
    "src/tool/cli.py": "from tool import settings, work\n\ndef main():\n    settings.load()\n    work.run()\n",
    "src/tool/settings.py": "SCALE = 1\n\ndef load():\n    global SCALE\n    SCALE = 2\n",
    "src/tool/work.py": (
        "from multiprocessing import Pool\nfrom tool import settings\n\n"
        "def scaled(n):\n    return n * settings.SCALE\n\ndef run():\n    Pool().map(scaled, [1])\n"
    ),
}


@pytest.mark.parametrize(
    ("name", "text", "is_command"),
    [
        ("pyproject.toml", "[project.scripts]\ntool = 'tool.cli:main'\n", True),
        ("pyproject.toml", "[project.gui-scripts]\ntool = 'tool.cli:main'\n", True),
        ("pyproject.toml", "[tool.poetry.scripts]\ntool = 'tool.cli:main'\nother = {reference = 'x'}\n", True),
        ("setup.cfg", "[options.entry_points]\nconsole_scripts =\n    tool = tool.cli:main\n", True),
        ("setup.py", "setup(entry_points={'console_scripts': ['tool=tool.cli:main'], **more})\n", True),
        ("setup.py", "setup(entry_points=dict(console_scripts='a=a:b\\ntool=tool.cli:main\\nb=b:c'))\n", True),
        ("setup.py", "setup(entry_points='''\n  [console_scripts]\n  tool=tool.cli:main\n''')\n", True),
        ("setup.py", "setup(entry_points='[console_scripts]\\n[plugins]\\ntool=tool.cli:main')\n", False),
        ("pyproject.toml", "[project.scripts]\ntool = 'other.cli:main'\n", False),
        ("pyproject.toml", "[project.entry-points.plugins]\ntool = 'tool.cli:main'\n", False),
        ("pyproject.toml", "[project]\nscripts = 'tool.cli:main'\n", False),
        ("setup.py", "print 'tool.cli:main'\n", False),
    ],
)
def test_packaging_says_which_modules_are_commands(name, text, is_command, tmp_path):
    write(tmp_path, {**PROGRAM, name: text})
    assert found(tmp_path / "src/tool/cli.py") == ["5: SPN401 src/tool/settings.py:5"] * is_command
