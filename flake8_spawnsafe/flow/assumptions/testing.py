"""Guesses at what tests do, and what they expect."""

from __future__ import annotations

import ast
import os
import re

from ...index import idioms
from ...index.questions import per_node
from ...project.sources import Source
from ...syntax import dotted, find, is_main_guard, last_name
from ..state.frames import Frame

_WORKER_MAKER = re.compile(r"(Process|Pool|DataLoader)\w*(\.start)?$|get_context$")
_SKIPPER = re.compile("skip|(require|need)s?_fork|fork_only|only_fork", re.I)
_EXCUSES = frozenset({"assertRaises", "assertRaisesRegex", "raises", "skip", "skipTest", "xfail"})
_SCRIPT_NAME = re.compile("_*(main|train|run|eval|test|demo|example|infer|predict|bench)")
_SMOKE_TEST_LINES = 25


def is_fixture(function: ast.AST) -> bool:
    """A function under a decorator named `fixture` is pytest's, and gives the parameter of its name."""
    return any(last_name(getattr(node, "func", node)) == "fixture" for node in getattr(function, "decorator_list", ()))


@per_node
def mocks_the_workers(_source: Source, tree: ast.Module) -> bool:
    """A file that patches a process, pool, loader or context anywhere starts no real one."""
    patches = (call for call in find(tree, ast.Call) if re.search("patch|setattr", dotted(call.func)))
    return any(_WORKER_MAKER.search(text) for c in patches for text in idioms.strings_in(c.args))


def is_skipped_by_start_method(definition: ast.AST) -> bool:
    """A test whose decorator speaks of skipping or requiring, and of start methods, runs only where it works."""
    decorators = getattr(definition, "decorator_list", ())
    skips = (node for node in decorators if _SKIPPER.search(dotted(getattr(node, "func", node))))
    return any(re.search("fork|spawn|start_method", ast.unparse(node), re.I) for node in skips)


def may_expect_the_failure(frame: Frame) -> bool:
    """A test that calls `skip` or `raises` does so where its task would fail under fork too."""
    tests = (each.function for each in frame.with_callers() if each.source.is_test and each.function)
    return any(last_name(call.func) in _EXCUSES for test in tests for call in find(test.node, ast.Call))


def is_smoke_test(frame: Frame) -> bool:
    """A few lines under the main guard of a file that is not named as a script only try the file's definitions."""
    source, line = frame.source, frame.node.lineno
    if not frame.module.is_main or source.tree is None or _SCRIPT_NAME.match(os.path.basename(source.path)):
        return False
    last = source.tree.body[-1]
    lines = range(last.lineno + 1, (last.end_lineno or 0) + 1)
    return line in lines and len(lines) <= _SMOKE_TEST_LINES and is_main_guard(last)
