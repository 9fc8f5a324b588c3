"""No program gives an internal error."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from flake8_spawnsafe.analysis import Run
from tests.support.command import write
from tests.support.grammar import program

programs = st.randoms(use_true_random=False).map(program)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@settings(max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(script=programs, library=programs)
def test_generated_program_is_checked_to_its_end(tmp_path, script, library):
    unsaved = {str(tmp_path / "library.py"): library}
    write(tmp_path, {"library.py": ""})
    # Without a hand-over, the gate would keep most programs from the interpreter.
    text = f"from library import *\n{script}mp.Process(target=f, args=(a, b)).start()\n"
    findings = Run(unsaved=unsaved).check(str(tmp_path / "main.py"), text)
    assert "SPN001" not in [finding.code for finding in findings]
