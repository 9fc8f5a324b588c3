from flake8_spawnsafe.runtime.explanation import explain
from flake8_spawnsafe.runtime.records import Failure, Problem, Severity


def failure(text, handed_over="a.py:1", severity=Severity.FATAL):
    return Failure("headline", [Problem("SPN303", text, ["stored at a.py:9"])], [f"at {handed_over}"], severity)


def test_one_problem_is_told_once_with_each_handover():
    text = explain([failure("x.lock"), failure("x.lock"), failure("x.lock", "b.py:2")])
    assert text.count("x.lock") == 1
    assert "\n  at a.py:1\n  at b.py:2\n" in text


def test_users_text_cannot_steer_the_terminal():
    assert "  é\\x1b[2J\\nnext\n" in explain([failure("é\x1b[2J\nnext")])
