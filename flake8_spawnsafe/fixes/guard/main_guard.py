"""A script's work goes under `if __name__ == "__main__":`.

Run as a script, it does everything in the old order. A statement goes up past the work only if neither can tell;
where one has to stay in the middle, the work gets a guard on each side of it.
"""

from __future__ import annotations

import ast
import os
import re
import sys
from itertools import groupby

from ...project.roots import is_package
from ..plans import Declined, Edit, Insert, Plan, Remove, Replace, kept
from ..tree.imports import is_star_import, joining_the_others, leading_imports, package_of
from ..tree.syntax import Definition, Import, is_main_guard
from ..tree.workspace import Cause
from .ordering import rising
from .partition import partition
from .script import Script, TopStatement

_EARLY_EXIT = re.compile(r"if __name__ != '__main__':\s+(sys\.exit\(0?\)|exit\(0?\)|raise SystemExit(\(0?\))?)")
_IMPORTED_BY_TOOLS = re.compile(r"(test_.*|.*_test|conftest)\.py")
_FALSE_GUARD = re.compile(r"(\w+\.)*(parent_process\(\) is None|current_process\(\)\.name == 'MainProcess')")


def plan(site: Cause) -> Plan:
    module = site.module
    script = Script(module)
    culprits = _culprits(site, script)
    _require_script(site, script, culprits[0])
    work, optional = partition(site, script, culprits)
    test = f"__name__ == {module.quoted('__main__')}"
    steps = script.steps[min(step.index for step in work) : max(step.index for step in work) + 1]
    after = script.steps[steps[-1].index + 1 :]
    guard = next((step for step in after if is_main_guard(step.first)), None)
    if guard:
        steps += after[: after.index(guard)]

    match steps:
        case [TopStatement(statements=[ast.If(orelse=[]) as only])] if _FALSE_GUARD.fullmatch(ast.unparse(only.test)):
            return Plan("replaced the test with a main guard", [Replace(only.test, test)])

    risen, rest = rising(site, script, steps, work)
    work |= optional.intersection(rest)
    edits: list[Edit] = [Remove(step.first) for step in steps]
    rest = [step for step in rest if not _EARLY_EXIT.fullmatch(ast.unparse(step.first))]
    runs = [(is_work, list(run)) for is_work, run in groupby(rest, work.__contains__)]
    if guard and isinstance(guard.first, ast.If) and rest and rest[-1] in work:
        edits.append(Insert(guard.first.body[0], _lines(runs.pop()[1]) + "\n"))
    for step in list(risen):
        if isinstance(step.first, Import) and _can_go_to_the_top(script, step):
            edits.append(joining_the_others(module, step.first))
            risen.remove(step)
    code = _lines(risen)
    for is_work, run in runs:
        code += f"\nif {test}:\n{_lines(run, '    ')}\n" if is_work else _lines(run)
    if code:
        edits.append(Insert(steps[0].first, code))
    return Plan("put the script's work under a main guard", edits)


def _lines(steps: list[TopStatement], indent: str = "") -> str:
    return "".join(f"{indent}{kept(step.first)}\n" for step in steps)


def _culprits(site: Cause, script: Script) -> list[TopStatement]:
    """The unguarded steps that run the cause."""
    step = script.step_of(site.node)
    steps = [step]
    if isinstance(step.first, Definition) and site.node not in step.nodes():
        steps = [other for other in script.steps if step.first.name in other.reads and not other.is_inert]
    if culprits := [one for one in steps if not is_main_guard(one.first)]:
        return culprits
    raise Declined("the call does not run as the module is imported, so a guard would change nothing")


def _require_script(site: Cause, script: Script, culprit: TopStatement) -> None:
    module = site.module
    if os.path.basename(module.path) == "__init__.py" or site.finding.location.path != module.path:
        raise Declined("this module is imported, and a guard would keep its code from running")
    if _IMPORTED_BY_TOOLS.fullmatch(os.path.basename(module.path)) or site.workspace.is_entry_point(module):
        raise Declined("this module is imported by a test runner or a console script, and a guard would hide its code")
    for importer, _ in site.workspace.importers(module):
        name = os.path.relpath(importer.path, site.workspace.root)
        raise Declined(f"{name} imports this module, and a guard would keep its code from running then")
    is_used_here = any(step.reads & culprit.binds for step in script.steps[culprit.index + 1 :] if not step.is_inert)
    is_an_offer = isinstance(culprit.first, ast.Assign | ast.AnnAssign) and not is_used_here
    if is_an_offer and is_package(os.path.dirname(module.path)):
        raise Declined("this module is part of a package, and its importers may need what the statement sets")
    if any("__name__" in step.binds for step in script.steps):
        raise Declined("the module assigns to __name__")


def _can_go_to_the_top(script: Script, step: TopStatement) -> bool:
    """Its package is loaded there already, and its names mean nothing else on the way."""
    assert isinstance(step.first, Import)
    loaded = {*sys.stdlib_module_names, *map(package_of, leading_imports(script.module))}
    others = script.steps[: step.index]
    is_contested = any(is_star_import(other.first) or step.binds & (other.binds | other.reads) for other in others)
    return len(step.statements) == 1 and package_of(step.first) in loaded and not is_contested
