from flake8_spawnsafe.runtime.explanation import explain
from flake8_spawnsafe.runtime.observer.records import Failure, Origin, Problem, Severity


def failure(text, handed_over="a.py:1", test="", stored="a.py:9"):
    problem = Problem("SPN303", text, [f"stored at {stored}"])
    return Failure("headline", [problem], Origin([f"at {handed_over}"], test, 1), Severity.FATAL)


def test_one_problem_is_told_once_with_each_handover():
    text = explain([failure("x.lock"), failure("x.lock"), failure("x.lock", "b.py:2")])
    assert text.count("x.lock") == 1
    assert "\n  at a.py:1\n  at b.py:2\n" in text


def test_each_test_that_meets_a_problem_is_named():
    assert "\n  in test one\n  in test two\n" in explain([failure("x.lock", test=name) for name in ("two", "one")])


def test_nothing_is_told_twice():
    old, new = failure("x.lock"), failure("x.file", stored="a.py:10")
    assert explain([old, new], already_told=[old]) == explain([new])


def test_users_text_cannot_steer_the_terminal():
    assert "  é\\x1b[2J\\nnext\n" in explain([failure("é\x1b[2J\nnext")])
