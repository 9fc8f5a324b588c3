"""Programs whose tests depend on each other. Python runs each on all inputs, to see whether the lock is ever sent."""

import random
import threading
from itertools import product
from textwrap import indent
from types import SimpleNamespace

import pytest

from flake8_spawnsafe.analysis import Run

INPUTS = list(product((False, True), (False, True), range(4), ("red", "rose", "blue")))
PLAIN_TESTS = [
    "a", "b", "flag", "box.flag", "options.b", "n", "n > 1", "n == 1", "n <= 2", "n < 2", "n != 3", "k == 'red'",
    "k != 'blue'", "k in ('red', 'blue')", "k.startswith('r')", "a == b", "box.held is None", "held", "agrees(n)",
]  # fmt: skip
PLAIN_STATEMENTS = [
    "held = threading.Lock()", "held = None", "box.held = held", "box.held = None", "box.held = threading.Lock()",
    "held = box.held", "send(held)", "send(box)", "flag = {test}", "box.flag = {test}", "flag = True", "a = {test}",
    "options.b = {test}", "n = 1", "held = make({test})", "held = threading.Lock() if {test} else None",
    "box.clear({test})", "send_if({test}, held)", "send_if({test}, box)", "if {test}: return", "a, b = b, a",
]  # fmt: skip
PROGRAM = """
def make(wanted):
    if wanted:
        return threading.Lock()
    return None
def agrees(count):
    return count >= 2
def send(value):
    multiprocessing.Process(target=print, args=(value,)).start()
def send_if(wanted, value):
    if not wanted:
        return
    send(value)
class Box:
    def __init__(self):
        self.held, self.flag = None, False
    def clear(self, wanted):
        if wanted:
            self.held = None
def main(a, b, n, k, options):
    held, flag, box = None, False, Box()
{body}
"""


def condition(rng):
    first, second = rng.sample(PLAIN_TESTS, 2)
    return rng.choice([first, first, f"not {first}", f"not {first}", f"{first} and {second}", f"{first} or {second}"])


def block(rng, length, depth):
    return indent("\n".join(statement(rng, depth) for _ in range(length)), "    ")


def statement(rng, depth):
    if not depth or rng.random() < 0.6:
        return rng.choice(PLAIN_STATEMENTS).format(test=condition(rng))
    text = f"if {condition(rng)}:\n{block(rng, rng.randint(1, 2), depth - 1)}"
    return text + rng.choice(["", f"\nelse:\n{block(rng, rng.randint(1, 2), depth - 1)}"])


def program(seed):
    rng = random.Random(seed)
    made = f"    if {condition(rng)}:\n        box.held = held = threading.Lock()"
    sent = f"    if {condition(rng)}:\n        send({rng.choice(['held', 'box'])})"
    return PROGRAM.format(body="\n".join((made, block(rng, rng.randint(1, 4), 2), sent)))


def really_sends_a_lock(text):
    sent = []

    def process(target, args):
        return SimpleNamespace(start=lambda: sent.append(getattr(args[0], "held", args[0])))

    namespace = {"threading": threading, "multiprocessing": SimpleNamespace(Process=process)}
    exec(text, namespace)
    for *given, option in ((*each, option) for each in INPUTS for option in (False, True)):
        namespace["main"](*given, SimpleNamespace(b=option))
    return any(sent)


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    """For each seed, whether a lock is sent and whether that is reported."""
    path = str(tmp_path_factory.mktemp("conditions") / "main.py")
    start = 'if __name__ == "__main__":\n    main(*outside.read())\n'
    texts = {seed: program(seed) for seed in range(300)}
    scripts = {seed: f"import multiprocessing, outside, threading\n{text}{start}" for seed, text in texts.items()}
    return {seed: (really_sends_a_lock(texts[seed]), bool(Run().check(path, scripts[seed]))) for seed in texts}


def test_no_path_that_python_takes_is_ruled_out(verdicts):
    assert [seed for seed, (is_sent, is_reported) in verdicts.items() if is_sent and not is_reported] == []


def test_nearly_all_that_it_cannot_take_are(verdicts):
    harmless = [is_reported for is_sent, is_reported in verdicts.values() if not is_sent]
    assert len(harmless) > 50
    assert sum(harmless) < len(harmless) / 10
