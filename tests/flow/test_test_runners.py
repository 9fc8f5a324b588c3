"""Marks, fixtures and set-up decide whether a test has a finding. Real pytest agrees."""

import re

import pytest

from tests.support.analysing import found
from tests.support.command import write
from tests.support.running import run

IMPORTS = "import multiprocessing as mp, pytest, unittest, helpers\n"
SEND = "worker = mp.Process(target=lambda: 1); worker.start(); worker.join()"
OTHER_FILES = {
    "helpers.py": """
import multiprocessing as mp, pytest, unittest
LACKS = mp.get_start_method() != "fork"
READ = UNREAD = 0
HAS = mp.get_start_method() == "fork"
def marked(condition): return lambda test: pytest.mark.skipif(condition, reason="")(test)
def require(condition):
    print("asked")
    if condition:
        pytest.skip()
def after(prepare, setting):
    def decorate(test):
        def wrapper():
            prepare(setting)
            return test()
        return wrapper
    return decorate
def choose(method):
    print("chosen")
    mp.set_start_method(method, force=True)
""",
    "plugin.py": """
import pytest, helpers
@pytest.fixture
def plugged_fork(): helpers.choose("fork")
@pytest.fixture
def plugged_spawn(): helpers.choose("spawn")
""",
    "conftest.py": """
import multiprocessing as mp, pytest, helpers
pytest_plugins = ["plugin"]
@pytest.fixture
def if_LACKS(): helpers.require(helpers.LACKS)
@pytest.fixture
def if_HAS(): helpers.require(helpers.HAS)
@pytest.fixture
def use_fork(): mp.set_start_method("fork", force=True)
@pytest.fixture
def use_spawn(): mp.set_start_method("spawn", force=True)
""",
}
CASE = "class Jobs(unittest.TestCase):\n"
SKIPS = {
    "call": "def test():\n    if helpers.{0}: pytest.skip()\n    SEND",
    "helper": "def test():\n    helpers.require(helpers.{0})\n    SEND",
    "module": "if helpers.{0}: pytest.skip(allow_module_level=True)\ndef test(): SEND",
    "fixture": "def test(if_{0}): SEND",
    "named_fixture": "@pytest.mark.usefixtures('if_{0}')\ndef test(): SEND",
    "mark": "@pytest.mark.skipif(helpers.{0}, reason='')\ndef test(): SEND",
    "expected_failure": "@pytest.mark.xfail(helpers.{0}, reason='')\ndef test(): SEND",
    "mark_in_a_variable": "old = pytest.mark.skipif(helpers.{0}, reason='')\n@old\ndef test(): SEND",
    "mark_from_a_helper": "@helpers.marked(helpers.{0})\ndef test(): SEND",
    "decorator": "@helpers.after(helpers.require, helpers.{0})\ndef test(): SEND",
    "mark_on_a_wrapper": "@helpers.marked(helpers.{0})\n@helpers.after(id, 0)\ndef test(): SEND",
    "mark_of_the_module": "pytestmark = [pytest.mark.skipif(helpers.{0}, reason='')]\ndef test(): SEND",
    "mark_of_the_class": "@pytest.mark.skipif(helpers.{0}, reason='')\nclass TestJobs:\n    def test(self): SEND",
    "mark_of_a_base": "@helpers.marked(helpers.{0})\nclass Base: pass\nclass TestJobs(Base):\n    def test(self): SEND",
    "its_helper": "def send(): SEND\n@helpers.marked(helpers.{0})\ndef test(): send()",
    "its_fixture": "@pytest.fixture\ndef sent(): SEND\n@helpers.marked(helpers.{0})\ndef test(sent): pass",
    "mixin": "class Mixin:\n    def test(self): SEND\n@helpers.marked(helpers.{0})\nclass TestJobs(Mixin): pass",
    "flag_from_the_set_up": "class TestJobs:\n    lacks = True\n    def setup_method(self): self.lacks = helpers.{0}\n"
    "    def test(self):\n        if self.lacks: pytest.skip()\n        SEND",
    "started_by_the_set_up": "@helpers.marked(helpers.{0})\n"
    + CASE
    + "    def setUp(self): SEND\n    def test(self): pass",
    "unless": CASE + "    @unittest.skipUnless(not helpers.{0}, '')\n    def test(self): SEND",
    "set_up": CASE + "    def setUp(self):\n        if helpers.{0}: self.skipTest('')\n    def test(self): SEND",
    "set_up_of_the_class": CASE
    + "    @classmethod\n    def setUpClass(cls):\n        if helpers.{0}: raise unittest.SkipTest\n"
    "    def test(self): SEND",
}
SET_UPS = {
    "helper": "def test():\n    helpers.choose('{0}')\n    SEND",
    "named_fixture": "@pytest.mark.usefixtures('use_{0}')\ndef test(): SEND",
    "decorator": "@helpers.after(helpers.choose, '{0}')\ndef test(): SEND",
    "plugin": "def test(plugged_{0}): SEND",
    "imported_fixture": "from plugin import plugged_{0} as ready\ndef test(ready): SEND",
    "renamed_fixture": "@pytest.fixture(name='ready')\ndef prepare(): helpers.choose('{0}')\ndef test(ready): SEND",
    "module": "def setup_module(): helpers.choose('{0}')\ndef test(): SEND",
    "method": "class TestJobs:\n    def setup_method(self): helpers.choose('{0}')\n    def test(self): SEND",
    "fixture_of_the_class": "class TestJobs:\n    @pytest.fixture\n    def ready(self): helpers.choose('{0}')\n"
    "    def test(self, ready): SEND",
    "unasked_fixture": "class TestJobs:\n    @pytest.fixture(autouse=True)\n"
    "    def ready(self): helpers.choose('{0}')\n    def test(self): SEND",
}
CHECK = (
    "worker = mp.Process(target=work, args=(helpers.READ,)); worker.start(); worker.join(); assert not worker.exitcode"
)
WORK = "def work(expected): assert helpers.READ == expected\n"
SETTINGS = {
    name: WORK + template.replace("CHECK", CHECK)
    for name, template in {
        "asked_fixture": "@pytest.fixture(autouse=True)\ndef ready(): helpers.{0} += 1\ndef test(ready): CHECK",
        "named_fixture": "@pytest.fixture\ndef ready(): helpers.{0} += 1\n"
        "@pytest.mark.usefixtures('ready')\ndef test(): CHECK",
        "item": "def test(monkeypatch):\n    monkeypatch.setitem(vars(helpers), '{0}', -1)\n    CHECK",
    }.items()
}


def write_tests(folder, templates, setting):
    codes = {name: template.format(setting).replace("SEND", SEND) for name, template in templates.items()}
    tests = {f"test_{name}.py": IMPORTS + code for name, code in codes.items()}
    write(folder, OTHER_FILES | tests)
    return sorted(tests)


each_suite = pytest.mark.parametrize(
    ("templates", "setting", "fails"),
    [
        (SKIPS, "LACKS", False),
        (SKIPS, "HAS", True),
        (SET_UPS, "fork", False),
        (SET_UPS, "spawn", True),
        (SETTINGS, "UNREAD", False),
        (SETTINGS, "READ", True),
    ],
)


@each_suite
def test_just_the_failing_tests_have_findings(templates, setting, fails, tmp_path):
    names = write_tests(tmp_path, templates, setting)
    assert [name for name in names if found(tmp_path / name)] == (names if fails else [])


@pytest.mark.parametrize("mark", ["pytest.mark.skip", "pytest.mark.skip(reason='')", "unittest.skip('')"])
def test_test_that_never_runs_has_no_finding(mark, tmp_path):
    write(tmp_path, {"test_jobs.py": f"{IMPORTS}@{mark}\ndef test_old(): {SEND}\ndef test_new(): {SEND}\n"})
    assert [finding.split(":")[0] for finding in found(tmp_path / "test_jobs.py")] == ["4"]


@pytest.mark.parametrize(
    "mark", ["pytest.mark.skipif(os.cpu_count() < 2, reason='')", "unittest.skipUnless(os.getuid(), '')"]
)
def test_test_that_may_run_has_its_finding(mark, tmp_path):
    write(tmp_path, {"test_jobs.py": f"{IMPORTS}import os\n@{mark}\ndef test(): {SEND}\n"})
    assert found(tmp_path / "test_jobs.py") == ["4: SPN201"]


def test_globals_that_all_tests_reset_do_not_count(tmp_path):
    reset = "@pytest.fixture(autouse=True)\ndef reset(monkeypatch): monkeypatch.setattr(helpers, 'READ', int('0'))\n"
    write(
        tmp_path, OTHER_FILES | {"test_jobs.py": f"{IMPORTS}{WORK}{reset}def test(): {CHECK}\ndef test_bad(): {SEND}"}
    )
    assert found(tmp_path / "test_jobs.py") == ["6: SPN201"]


@pytest.mark.running
@each_suite
def test_pytest_agrees(templates, setting, fails, tmp_path):
    names = write_tests(tmp_path, templates, setting)
    output = run(tmp_path, "spawn", arguments=["-m", "pytest", "-q", "--tb=no"]).stdout
    assert re.search(r"\d+ (passed|skipped|failed)", output)
    assert [name for name in names if re.search(f"(FAILED|ERROR) {name}", output)] == (names if fails else [])
