"""Dividing a script into what a spawned worker has to run too, and the work that it must not repeat."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ..plans import Declined
from .effects import changed_by
from .script import Script, Step
from .syntax import Definition, Import, is_main_guard, last_name, root_name
from .worker_reads import read_by_workers
from .workspace import Site

_SETTING = re.compile(r"set_?[a-zA-Z]+.*|basicConfig|dictConfig|filterwarnings|simplefilter|use|register.*|load_dotenv")
_FOR_THE_PARENT = re.compile(r"set_start_method|cuda|cudnn|pyplot|seaborn|filemode|handlers")
_LOOKS_AT_FILES = re.compile(r"listdir|scandir|glob|exists")
_SEED = re.compile(r"seed", re.IGNORECASE)
_DIFFERS_EACH_TIME = re.compile(
    r"(^|\.)(random|secrets|uuid|tempfile)\.|\.(rand|randn|randint|randperm|now|utcnow|today|getpid|urandom)$"
    r"|^(input|time\.(time|strftime|perf_counter|monotonic))$"
)


def work_of(site: Site, script: Script, culprits: list[Step]) -> set[Step]:
    """The steps to guard. `culprits` are the ones that a worker must not run. Raises Declined."""
    return _Partition(site, script, culprits).work()


class _Partition:
    def __init__(self, site: Site, script: Script, culprits: list[Step]) -> None:
        self._site = site
        self._script = script
        self._module = script.module
        self._steps = [step for step in script.steps if not is_main_guard(step.first)]
        self._culprit = culprits[0]
        self._tainted = self._with_dependants(culprits)
        self._staying: set[Step] = set()

    def work(self) -> set[Step]:
        needed = read_by_workers(self._script)
        for name in sorted(needed):
            self._keep_for_workers(name)
        for step in self._steps:
            if step not in self._tainted and self._is_set_up(step, needed):
                self._keep(step)
        self._keep_seeds()
        # In a script that has a guard, its author has said what is work.
        has_guard = len(self._steps) < len(self._script.steps)
        has_begun = False
        for step in self._steps:
            is_free = step not in self._tainted and self._staying.issuperset(self._sources(step))
            is_prelude = not step.is_inert and step.binds & self._culprit.reads
            if is_free and (
                (has_guard and not (is_prelude or self._prints(step))) or self._is_declaration(step, has_begun)
            ):
                self._staying.add(step)
            has_begun = has_begun or step not in self._staying
        return set(self._steps) - self._staying

    def _with_dependants(self, culprits: list[Step]) -> set[Step]:
        tainted = set(culprits)
        results: set[str] = set()
        for step in self._script.steps:
            if step in tainted or step.reads & results or is_main_guard(step.first):
                tainted.add(step)
                results |= step.binds
        return tainted

    def _sources(self, step: Step) -> Iterator[Step]:
        """The earlier steps on whose results it depends."""
        return (earlier for earlier in self._steps if earlier.index < step.index and earlier.may_change & step.reads)

    def _keep_for_workers(self, name: str) -> None:
        setters = [step for step in self._steps if name in step.binds | step.changes]
        late = [step for step in setters if step.index >= self._culprit.index and self._starts_workers]
        is_definition = bool(self._script.definitions(name)) or all(self._only_imports(step) for step in setters)
        if any(step in self._tainted for step in setters) and not (is_definition and self._is_nested(setters)):
            raise Declined(f"workers may read `{name}`, which is set by code that they must not run")
        if name in self._culprit.may_change and not self._starts_workers:
            raise Declined(f"workers may use `{name}`, which this statement sets up")
        if late and len(late) < len(setters) and not is_definition:
            raise Declined(f"workers may read `{name}`, which is changed again after they start")
        for step in self._steps:
            is_early = step.index < self._culprit.index or not self._starts_workers
            if step not in self._tainted and (step in setters or (is_early and name in step.may_change)):
                self._keep(step)

    @property
    def _starts_workers(self) -> bool:
        return self._site.finding.code in ("SPN101", "SPN102")

    def _is_nested(self, setters: list[Step]) -> bool:
        """A def in the training loop is rarely sent, and if it is, the second analysis says so."""
        return not any(isinstance(step.first, Definition) and step in self._tainted for step in setters)

    def _keep(self, step: Step) -> None:
        pending = [step]
        while pending:
            if (step := pending.pop()) not in self._staying:
                self._staying.add(step)
                for source in self._sources(step):
                    if source not in self._tainted:
                        pending.append(source)
                    elif names := (source.binds | source.changes) & step.reads:
                        raise Declined(f"workers may need `{min(names)}`, which is set by code that they must not run")

    def _keep_seeds(self) -> None:
        """What a worker works out again has to come out the same."""
        for step in sorted(self._staying, key=lambda step: step.index):
            if step.is_inert or self._only_imports(step) or not step.binds | step.changes:
                continue
            seeds = [
                one for one in self._steps[: self._steps.index(step)] if self._seeds(one) and one not in self._tainted
            ]
            for seed in seeds:
                self._keep(seed)
            for callee in self._callees(step, deep=True):
                is_seeded = "rand" in callee and seeds and self._draws_alone(seeds[-1], step)
                # As for a run folder that is numbered by those that are there.
                sees_culprit = (
                    _LOOKS_AT_FILES.search(callee) and not self._starts_workers and step.binds & self._culprit.reads
                )
                if sees_culprit or (_DIFFERS_EACH_TIME.search(callee) and not _SEED.search(callee) and not is_seeded):
                    name = min(step.binds | step.changes)
                    raise Declined(f"workers may read `{name}`, and `{callee}` would give each of them another value")

    def _draws_alone(self, seed: Step, step: Step) -> bool:
        between = (one for one in self._steps if seed.index < one.index < step.index)
        return all(one in self._staying or one.is_inert or self._callees(one) == ["print"] for one in between)

    def _seeds(self, step: Step) -> bool:
        return not step.binds and any(
            _SEED.search(last_name(node.func)) for node in step.nodes() if isinstance(node, ast.Call)
        )

    def _callees(self, step: Step, deep: bool = False) -> list[str]:
        nodes = list(step.nodes())
        if deep:
            functions = (one for name in sorted(step.reads) for one in self._script.definitions(name))
            nodes += [node for one in functions if not isinstance(one, ast.ClassDef) for node in ast.walk(one)]
        calls = (node for node in nodes if isinstance(node, ast.Call))
        # `default_rng(0)` and `Random(0)` carry their own seed.
        unseeded = (call for call in calls if not (call.args and re.search("rng|Random", last_name(call.func))))
        return [self._module.qualified(call.func) for call in unseeded]

    def _prints(self, step: Step) -> bool:
        return "print" in self._callees(step)

    def _is_set_up(self, step: Step, needed: set[str]) -> bool:
        """Whether it configures another module, which a forked worker would inherit."""
        statements = [node for node in step.nodes() if isinstance(node, ast.Expr | ast.Assign | ast.AugAssign)]
        if (step.index > self._culprit.index and self._starts_workers) or self._prints(step) or self._seeds(step):
            return False
        return any(self._configures(statement, step) for statement in statements)

    def _configures(self, statement: ast.Expr | ast.Assign | ast.AugAssign, step: Step) -> bool:
        module = self._module
        parts = [statement.value] if isinstance(statement, ast.Expr) else list(ast.iter_child_nodes(statement))[:-1]
        for part in parts:
            subject = part.func if isinstance(part, ast.Call) else part
            root = root_name(subject)
            if not root or root is part or not (origin := module.qualified(root)):
                continue
            if _FOR_THE_PARENT.search(f"{origin} {ast.unparse(part)}"):
                continue
            if origin.partition(".")[0] in ("os", "sys"):  # A worker is given the environment and the path anyway.
                is_before_import = any(self._only_imports(later) for later in self._steps if later.index > step.index)
                return is_before_import and bool(re.search(r"environ|sys\.path", ast.unparse(part)))
            is_own_object = self._site.workspace.is_own(origin, module) and isinstance(subject, ast.Attribute)
            is_call_for_effect = is_own_object and re.match(r"merge|load|init|config|freeze", last_name(subject))
            if changed_by(part) or is_call_for_effect or _SETTING.fullmatch(last_name(subject)):
                return True
        return False

    def _only_imports(self, step: Step) -> bool:
        """Imports, perhaps with a fallback."""
        statements = [node for node in step.nodes() if isinstance(node, ast.stmt)]
        others = (
            node for node in statements if not isinstance(node, Import | ast.If | ast.Try | ast.Pass | Definition)
        )
        has_import = any(isinstance(node, Import) for node in statements) and not isinstance(step.first, Definition)
        return has_import and all(
            isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant) for node in others
        )

    def _is_declaration(self, step: Step, has_work_begun: bool) -> bool:
        if isinstance(step.first, Definition) or self._only_imports(step):
            return True
        is_constant = bool(step.binds) and all(name.isupper() or name.startswith("__") for name in step.binds)
        return step.is_inert and (is_constant or not has_work_begun)
