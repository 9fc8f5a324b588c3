"""Every guess that the analysis makes where the values do not decide. `docs/limits.md` has a line for each."""

from __future__ import annotations

import ast
import builtins
import os
import re
import sys
from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest

from ..catalog import Catalog
from ..index import idioms
from ..index.bindings import bound_in
from ..index.gate import LOADER_OPTIONS
from ..index.questions import functions_around, per_node
from ..project.sources import Source
from ..syntax import (
    FunctionNode,
    defaults,
    dotted,
    find,
    is_main_guard,
    last_name,
    statements_in,
    targets_in,
    targets_of,
)
from .facts import Site
from .state.alternatives import constant, strings
from .state.arguments import Arguments
from .state.frames import Frame
from .state.values import (
    MISSING,
    NONE,
    Class,
    Const,
    Function,
    Instance,
    Library,
    PlatformChoice,
    Unknown,
    Value,
    Values,
    Varies,
)

_WORKER_COUNT = re.compile(r"(workers|n_?jobs|procs|processes|(n|num)_?(worker|proc|cpus?))$", re.IGNORECASE)
_LIBRARY_FLAG = re.compile(
    r"\b(sys|flags|backends|settings|config|conf|options|args|is_\w+|has_\w+|use_\w+|debug|enabled)\b"
)
_WORKER_MAKER = re.compile(r"(Process|Pool|DataLoader)\w*$|get_context$")
_PARENT_FLAG = re.compile("_*(is|in)_(main|master|parent)_proc(ess)?", re.IGNORECASE)
_PROBES = frozenset({"exists", "isdir", "is_dir", "isfile", "is_file"})
_PARENT_NAMES = (constant("__main__"), constant("MainProcess"))
_START_METHODS = frozenset({"fork", "spawn", "forkserver"})
_SETTINGS_READERS = frozenset({"argparse", "click", "configparser", "hydra", "json", "toml", "tomllib", "yaml"})
_EXCUSES = frozenset({"assertRaises", "assertRaisesRegex", "raises", "skip", "skipTest", "xfail"})
_SCRIPT_NAME = re.compile("_*(main|train|run|eval|test|demo|example|infer|predict|bench)")
_SMOKE_TEST_LINES = 25
TYPE_TESTS = frozenset({"isinstance", "issubclass", "callable", "hasattr", "inspect.isgenerator", "inspect.ismodule"})


@lru_cache(maxsize=4096)
def counts_workers(name: str) -> bool:
    """A variable with a name such as `num_workers` holds a number of workers."""
    return _WORKER_COUNT.search(name) is not None


@lru_cache(maxsize=4096)
def has_workers(question: str) -> bool | None:
    """An unknown number of workers is above zero. Gives the answer to a question, such as `args.workers Gt 0`."""
    subject, _, comparison = question.partition(" ")
    if not counts_workers(subject):
        return None
    if not comparison:
        return True if re.search(r"\b_?(num|n)_\w+$", subject) else None
    return {"Eq 0": False, "Gt 0": True, "Lt 1": False}.get(comparison)


@lru_cache(maxsize=4096)
def is_library_flag(name: str) -> bool:
    """A library's name that looks like a setting may be false. Any other is a function, class or module."""
    return _LIBRARY_FLAG.search(name) is not None


def is_a_predicate(test: ast.Call) -> bool:
    """A plain function that is called as a test, as in `use_threads(cfg)`, gives one answer for the same variables."""
    is_plain = isinstance(test.func, ast.Name) and test.func.id not in _PROBES and not hasattr(builtins, test.func.id)
    return is_plain and bool(test.args) and all(map(dotted, test.args)) and not test.keywords


def is_test_for_fork(bound: tuple[object, ...], frame: Frame) -> bool:
    """A comparison with Python 3.14, under a test of the platform, asks whether fork is the default."""
    return bound == (3, 14) and any(isinstance(v, Unknown) and v.varies is Varies.PLATFORM for v in frame.open_tests)


def is_misspelt_constant(unknown: Unknown, other: Const) -> bool:
    """A library's constant, such as `Backend.NCCL`, equals no string that does not spell its name."""
    return bool(unknown.constant_name) and other.type is str and other.value.upper() != unknown.constant_name


def is_foreign(instance: Instance, cls: Library) -> bool:
    """A data loader, or an object with only the project's bases, belongs to no installed class but perhaps a loader."""
    is_installed = cls.name.partition(".")[0] not in sys.stdlib_module_names
    is_all_seen = instance.is_loader or all(isinstance(base, Class) for base in instance.mro)
    return is_all_seen and is_installed and "loader" not in cls.name.lower()


def changes_its_object(method: str, arguments: Arguments, catalog: Catalog) -> bool:
    """Whatever an unknown global is, it is changed by a method with the name of one that changes a library's.

    A stream's `read`, which is given a size or nothing, does not count.
    """
    is_size = method == "read" and any(isinstance(size, Const) and size.type is int for size in arguments.get(0))
    return method in catalog.listed("mutators") and any(arguments.all()) and not is_size


def is_converted_in_place(target: ast.expr, value: ast.expr, frame: Frame) -> bool:
    """`d[key] = dict(d[key])` is done for each key, and so is any store under the key of a loop over `d` itself."""
    if not isinstance(target, ast.Subscript):
        return False
    if isinstance(value, ast.Call) and value.args and isinstance(value.args[0], ast.Subscript):
        if ast.unparse(value.args[0]) == ast.unparse(target):
            return True
    loop = frame.loop and frame.loop.statement
    if not (isinstance(loop, ast.For) and (key := dotted(target.slice)) and (container := dotted(target.value))):
        return False
    is_loop_over_it = any(dotted(part) == container for part in find(loop.iter, ast.expr))
    return is_loop_over_it and key == next(map(dotted, targets_of(loop)), "")


@per_node
def only_lets_go(source: Source, statement: ast.AST) -> bool:
    """Code that only closes or clears something, if it is there or unused, leaves it so and does not need it."""
    match statement:
        case ast.If(test=ast.Compare(subject, [ast.IsNot()], [ast.Constant(None)]), orelse=[]):
            return idioms.releases(statement.body, subject)
        case ast.If(test=ast.Compare(users, [ast.Eq() | ast.LtE()], [ast.Constant(0)]), orelse=[]):
            functions = functions_around(source, statement) if idioms.only_releases(statement.body) else []
            return any(idioms.counts_down(function, users) for function in functions)
        case ast.If(test=subject, orelse=[]) | ast.For(target=subject, orelse=[]):
            return idioms.releases(statement.body, subject)
    return False


@per_node
def ends_the_loop(_source: Source, loop: ast.For | ast.AsyncFor | ast.While) -> set[str]:
    """A name that decides whether a loop goes on is changed only in its last round."""
    exits = (each for each in statements_in(loop.body) if isinstance(each, ast.If))
    tests = [each.test for each in exits if any(isinstance(last, ast.Break | ast.Return) for last in each.body)]
    tests += [loop.test] if isinstance(loop, ast.While) else []
    return {last_name(part) for test in tests for part in ast.walk(test)} - {""}


def follows_the_data(frame: Frame) -> bool:
    """A path that a plain call or a computed variable has picked depends on the user's data, not on an option."""
    test = frame.passed_test
    if isinstance(test, ast.Name) and frame.function:
        signature = frame.function.node.args
        return all(parameter.arg != test.id for parameter in (*signature.args, *signature.kwonlyargs))
    return isinstance(test, ast.Call) and isinstance(test.func, ast.Name) and test.func.id not in TYPE_TESTS


def is_after_a_miss(frame: Frame) -> bool:
    """Progress that is logged while an object fills in a missing key of its own was logged by the parent already."""
    for each in frame.with_callers():
        match each.passed_test:
            case ast.Compare(_, [ast.NotIn()], [ast.Attribute(ast.Name("self")) as table]) if each.function:
                if any(dotted(item.value) == dotted(table) for item in find(each.function.node, ast.Subscript)):
                    return True
    return False


def is_test_for_the_parent(lefts: Values, rights: Values) -> bool:
    """A comparison with the name of the main module or process is a main guard, wherever the other side is from."""
    return lefts in _PARENT_NAMES or rights in _PARENT_NAMES


def marks_the_parent(name: object, values: Values) -> bool:
    """A flag with a name such as `is_main_process` is meant to be switched on in the parent alone."""
    return values == constant(True) and _PARENT_FLAG.fullmatch(str(name)) is not None


def is_chosen_by_platform(value: object, frame: Frame) -> bool:
    """The name of a start method that is written after a test of the platform depends on that test."""
    return frame.platform_tested and value in _START_METHODS


def is_explicit_fork(method: Value) -> bool:
    """Fork is meant for every platform unless a test of the platform chose it."""
    return isinstance(method, Const) and method.value == "fork" and method.type is not PlatformChoice


def prefer_explicit_fork(owners: Values) -> Values:
    """Of several contexts, one that may be an explicit fork speaks for all."""
    forked = tuple(o for o in owners if isinstance(o, Library) and any(map(is_explicit_fork, o.context)))
    return forked or owners


def formats_coarsely(formats: Values) -> bool:
    """A time that is formatted without its minutes is the same when a worker imports the module."""
    return any(re.search("%[Ymd]", text) and not re.search("%[MSsfXTc]", text) for text in strings(formats))


def returns_plain_data(function: Function) -> bool:
    """A function that is annotated to return strings, paths or arrays does so."""
    annotation = getattr(function.node, "returns", None)
    return annotation is not None and idioms.is_plain_type(annotation)


@per_node
def plain_parameters(_source: Source, function: FunctionNode | ast.Lambda) -> list[str]:
    """A parameter whose default is a number, or that is annotated as plain data, is given nothing else."""
    numbers = [name for name, node in defaults(function).items() if type(getattr(node, "value", None)) in (int, float)]
    parameters = (*function.args.args, *function.args.kwonlyargs)
    return [
        *numbers,
        *(item.arg for item in parameters if item.annotation and idioms.is_plain_type(item.annotation, idioms.SCALARS)),
    ]


def is_an_archive(frame: Frame) -> bool:
    """What a dataset's method loads, and then asks for an item by a string, is an archive and not an array."""
    if not (frame.function and any("__getitem__" in cls.attrs.slots for cls in frame.owner)):
        return False
    texts = idioms.strings_in(find(frame.owner[0].site.node, ast.Constant))
    return idioms.is_read_by_key(frame.function.node, frame.node) and not any("npy" in text for text in texts)


def looks_before_it_acts(code: ast.AST) -> bool:
    """Code that asks whether some path exists has asked about the one that it then makes or deletes."""
    return any(last_name(call.func) in _PROBES for call in find(code, ast.Call))


def makes_what_is_missing(code: ast.AST, node: ast.stmt | ast.expr) -> bool:
    """Code that runs only if some path is missing, and names it or unpacks something, makes it and so runs once."""
    for branch in find(code, ast.If):
        test, if_there, if_missing = branch.test, branch.body, branch.orelse
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test, if_there, if_missing = test.operand, if_missing, if_there
        if isinstance(test, ast.Call) and last_name(test.func) in _PROBES:
            if if_there and isinstance(if_there[-1], ast.Return):
                if_missing = [each for each in find(code, ast.stmt) if each.lineno > if_there[-1].lineno]
            inside = [inner for statement in if_missing for inner in ast.walk(statement)]
            path = test.args[0] if test.args else getattr(test.func, "value", test)
            if node in inside and idioms.may_make(path, inside):
                return True
    return False


def is_recomputed(write: Site, read: Site, name: str) -> bool:
    """A function that tests a global does without it, if it names the parent's source for it, or its exported copy."""
    filled_from = getattr(write.node, "value", None)
    callee = dotted(filled_from.func) if isinstance(filled_from, ast.Call) else ""
    outline = read.source.outline
    is_imported = any(item.module not in sys.stdlib_module_names for item in outline.imports.get(callee, ()))
    source = callee if is_imported or callee in outline.definitions else None
    exported = set(idioms.exported_as(write.source, {name, last_name(filled_from)}))

    def has_another_way(function: FunctionNode) -> bool:
        callees = {dotted(call.func) for call in find(function, ast.Call)}
        return source in callees or not exported.isdisjoint(idioms.inherited_keys(function))

    statements = read.source.tree.body if exported and read.source.tree else []
    if any(exported.intersection(idioms.inherited_keys(each)) for each in statements if name in bound_in(each)):
        return True
    functions = functions_around(*read) if source or exported else []
    return any(name in idioms.tested_in(function) and has_another_way(function) for function in functions)


def is_given(value: Value, statement: ast.AST) -> bool:
    """In `sent or GLOBAL`, outside a test, a worker takes the object or unknown value that it was sent."""
    if isinstance(statement, ast.If | ast.While | ast.Assert):
        return False
    return value.is_result if isinstance(value, Unknown) else isinstance(value, Instance) and value.items is None


@per_node
def appends_to_a_file(_source: Source, tree: ast.Module) -> bool:
    """A module that appends to some file appends to the one that its import writes."""
    for call in find(tree, ast.Call):
        name = last_name(call.func)
        modes = [*(call.args if name == "open" else ()), *(item.value for item in call.keywords if item.arg == "mode")]
        if name.endswith("FileHandler") or any(re.fullmatch("a[bt+]*", text) for text in idioms.strings_in(modes)):
            return True
    return False


@per_node
def mocks_the_workers(_source: Source, tree: ast.Module) -> bool:
    """A test file that patches a process, pool, loader or context anywhere starts no real one."""
    patches = (call for call in find(tree, ast.Call) if re.search("patch|setattr", dotted(call.func)))
    return any(_WORKER_MAKER.search(text) for c in patches for text in idioms.strings_in(c.args))


def is_skipped_by_start_method(definition: ast.AST) -> bool:
    """A test whose `skip` decorator speaks of start methods runs only where it works."""
    decorators = getattr(definition, "decorator_list", ())
    skips = (node for node in decorators if isinstance(node, ast.Call) and "skip" in dotted(node.func).lower())
    others = (dotted(node) for node in decorators if "skip" in dotted(node).lower())
    return any(re.search("fork|spawn|start_method", text, re.I) for text in (*map(ast.unparse, skips), *others))


def is_left_to_fork(function: Function) -> bool:
    """In a file that tests the start method, a function that it calls, but was not seen to, runs only under fork."""
    source, name = function.site.source, function.qualname.rpartition(".")[2]
    if not (function.module.is_main and source.tree and "get_start_method" in source.outline.word_counts):
        return False
    return not _calls_beside_a_test_of_the_start_method(source, source.tree).isdisjoint((name, f"self.{name}"))


def has_been_mended(hook: Value) -> bool:
    """A `__getattr__` that names AttributeError was mended for the Pythons that its author cares about."""
    return isinstance(hook, Function) and any(name.id == "AttributeError" for name in find(hook.node, ast.Name))


def is_behind_a_setting(frame: Frame | None) -> bool:
    """What fails under fork too is not done: a pool that another file has only under an undecided test is off."""
    while frame is not None and not frame.module.is_main:
        has_returned_early = frame.function is not None and bool(frame.returns.results)
        if frame.open_tests or has_returned_early:
            return True
        frame = frame.caller
    return False


def is_left_at_zero(counts: Values, loader: Source, script: Source) -> bool:
    """A package's loader has no workers for an unguarded script elsewhere, if nothing is seen to give it any."""
    if not counts or loader.path.startswith(os.path.join(os.path.dirname(script.path), "")):
        return False
    is_lost = all(isinstance(count, Unknown) and not (count.is_result or count.varies) for count in counts)
    reads_settings = not _SETTINGS_READERS.isdisjoint(script.outline.packages)
    return is_lost and not (reads_settings or any(map(counts_workers, script.outline.word_counts)))


def counts_on_arguments(constructor: Function, arguments: Arguments) -> bool:
    """A singleton that is given more than its defaults is another without that, unless the environment serves."""
    names = [parameter.arg for parameter in constructor.node.args.args[1:]]
    given = dict(zip_longest(names, arguments.positional, fillvalue=None)) | arguments.keywords
    changed = [name for name, values in given.items() if values and values != constructor.defaults.get(name or "")]
    has_a_fallback = any(idioms.inherited_keys(constructor.node)) and set(changed) <= set(
        idioms.tested_in(constructor.node)
    )
    return bool(changed or arguments.more or arguments.more_keywords) and not has_a_fallback


def may_expect_the_failure(frame: Frame) -> bool:
    """A test that calls `skip` or `raises` does so where its task would fail under fork too."""
    tests = (each.function for each in frame.with_callers() if each.source.is_test and each.function)
    return any(last_name(call.func) in _EXCUSES for test in tests for call in find(test.node, ast.Call))


def loader_options(arguments: Arguments) -> dict[str, Values]:
    """Any callee that is given `collate_fn=` or `worker_init_fn=` beside `num_workers=` makes a data loader."""
    options = {
        name: values for key, values in arguments.keywords.items() for name in LOADER_OPTIONS if key.endswith(name)
    }
    return options if LOADER_OPTIONS[0] in options and len(options) > 1 else {}


def assigns_a_variable(frame: Frame) -> bool:
    """A value that is computed from a plain variable differs each time, and one from `args.name` does not.

    In another file it differs only in a loop, or in a function that a loop calls.
    """
    if not (frame.module.is_main or frame.loop or (frame.caller and frame.caller.loop)):
        return False
    value = getattr(frame.node, "value", frame.node)
    owners = {
        getattr(node, "func", None) or getattr(node, "value", None)
        for node in ast.walk(value)
        if isinstance(node, ast.Call | ast.Attribute)
    }
    return any(name not in owners and not name.id.isupper() for name in find(value, ast.Name))


def is_made_on_first_use(before: Values, frame: Frame) -> bool:
    """An object that is stored in a global which was None or unset is a singleton, unless each call gives a new one."""
    is_new = all(value is MISSING or value == NONE[0] for value in before)
    return is_new and not (frame.function and idioms.is_made_for_each_call(frame.function.node, frame.node))


def is_constructing_a_singleton(frame: Frame) -> bool:
    """`__new__`, and an `__init__` that begins with a test, set a singleton up once in each process."""
    node = frame.function.node if frame.function else None
    if not isinstance(node, FunctionNode):
        return False
    first = next(iter(node.body[1:] if ast.get_docstring(node, clean=False) else node.body), None)
    return node.name == "__new__" or (node.name == "__init__" and isinstance(first, ast.If))


@per_node
def keeps_one_instance(_source: Source, metaclass_call: ast.stmt | ast.expr) -> bool:
    """A metaclass whose `__call__` tests for, and stores, something under the class makes singletons."""
    statements = list(statements_in(metaclass_call.body)) if isinstance(metaclass_call, FunctionNode) else []
    targets = (
        target
        for target in targets_in(s for s in statements if isinstance(s, ast.If))
        if not isinstance(target, ast.Name)
    )
    return any(not isinstance(target, ast.Subscript) or isinstance(target.slice, ast.Name) for target in targets)


def is_smoke_test(frame: Frame) -> bool:
    """A few lines under the main guard of a file that is not named as a script only try the file's definitions."""
    source, line = frame.source, frame.node.lineno
    if not frame.module.is_main or source.tree is None or _SCRIPT_NAME.match(os.path.basename(source.path)):
        return False
    last = source.tree.body[-1]
    lines = range(last.lineno + 1, (last.end_lineno or 0) + 1)
    return line in lines and len(lines) <= _SMOKE_TEST_LINES and is_main_guard(last)


def is_fixture(function: ast.AST) -> bool:
    """A function under a decorator named `fixture` is pytest's, and gives the parameter of its name."""
    return any(last_name(getattr(node, "func", node)) == "fixture" for node in getattr(function, "decorator_list", ()))


def may_be_overridden(key: str) -> bool:
    """A command line may change any key of a composed config, but leaves its `_keys_` and numbers of workers alone."""
    return not (key.startswith("_") or counts_workers(key))


def attributes_set_later(methods: Iterable[Function]) -> set[str]:
    """When a method is called from nowhere, the others may have filled in what the constructor left None."""
    later = (method.node for method in methods if not method.qualname.endswith(".__init__"))
    return {target.attr for node in later for target in find(node, ast.Attribute) if isinstance(target.ctx, ast.Store)}


def is_made_again_by(methods_not_run: Iterable[Function], attribute: str) -> bool:
    """A method that sets what `__getstate__` has dropped is called in the worker, though that was not seen.

    Constructors do not count, nor does a method that only clears it with a constant.
    """
    later = (method.node for method in methods_not_run if not method.qualname.endswith(("__init__", "__post_init__")))
    stores = (store for node in later for store in ast.walk(node) if isinstance(store, ast.Assign | ast.AnnAssign))
    parts = (
        part for store in stores if not isinstance(store.value, ast.Constant) for part in find(store, ast.Attribute)
    )
    return any(part.attr == attribute and isinstance(part.ctx, ast.Store) for part in parts)


@per_node
def _calls_beside_a_test_of_the_start_method(_source: Source, tree: ast.Module) -> set[str]:
    """All the file's callees. Empty if it sets the method: its test then only asks whether that has been done."""
    callees = {dotted(call.func) for call in find(tree, ast.Call)}
    compared = idioms.strings_in(operand for test in find(tree, ast.Compare) for operand in find(test, ast.Constant))
    sets_it = any(callee.endswith("set_start_method") for callee in callees)
    return set() if sets_it or _START_METHODS.isdisjoint(compared) else callees
