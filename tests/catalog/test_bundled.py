"""The bundled files are well formed, and the manual keeps up with them."""

import ast
import builtins
import re
import sys

from flake8_spawnsafe.catalog import Catalog
from flake8_spawnsafe.catalog.schema import Entry, Unpicklable, Workers
from flake8_spawnsafe.flow.python.stdlib import INTRINSICS


def test_every_file_validates(bundled_files):
    lookup = Catalog().entry
    for file in bundled_files.values():
        file.validate(lookup)


def test_every_name_stands_in_the_file_that_is_read_for_it(bundled_files):
    for library, file in bundled_files.items():
        packages = {name.partition(".")[0] for name in (*file.tables, *file.aliases)}
        assert packages <= (sys.stdlib_module_names - bundled_files.keys() if library == "stdlib" else {library})


def test_every_alias_leads_to_entries(bundled_files):
    catalog = Catalog()
    aliases = (alias for file in bundled_files.values() for alias in file.aliases)
    assert [alias for alias in aliases if not (catalog.lists(alias) or catalog.canonical(alias) in INTRINSICS)] == []


def test_every_entry_says_how_it_was_checked(bundled_entries):
    pattern = re.compile(r".* \d+\.\d+.*, (by running (it|them)|from (its|their) source)")
    assert [name for name, entry in bundled_entries.items() if not pattern.fullmatch(entry.checked)] == []


def test_expressions_use_no_undefined_name(bundled_files, bundled_entries):
    """A misspelt parameter would be taken for a package, and quietly be unknown."""
    everywhere = {"self", "spawnsafe", *vars(builtins), *sys.stdlib_module_names, *bundled_files}
    undefined = {
        (name, variable)
        for name, entry in bundled_entries.items()
        for part in (entry, *entry.methods.values())
        for text in expressions_of(part)
        for variable in free_names(text) - everywhere - parameters_of(entry) - parameters_of(part)
    }
    assert undefined == set()


def test_manual_lists_every_library(bundled_files, manual):
    table = re.search(r"\| Kind \| Import names \|.*?\n\n", manual, re.DOTALL)[0]
    assert sorted(re.findall(r"`(\w+)`", table)) == sorted(bundled_files)


def test_manual_explains_every_key(manual):
    sections = {"`[[entry]]`": Entry, "`[entry.unpicklable]`": Unpicklable, "`[entry.workers]`": Workers}
    for heading, record in sections.items():
        section = manual.partition(f"### {heading}\n")[2].partition("\n#")[0]
        explained = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (.*?) \|", section, re.MULTILINE))))
        if record is Entry:
            explained = explained - {"names", "method"} | {"name", "methods", "checked"}
        assert explained == set(record._fields)


def expressions_of(entry):
    texts = [*entry.does, *entry.hooks, *entry.tasks, *entry.runs, entry.returns]
    texts += [kept.lstrip("*").partition(" as ")[0] for kept in entry.keeps]
    if entry.effect:
        texts += [entry.when, entry.unless]
    if entry.workers:
        texts += [entry.workers.enabled, entry.workers.context, *entry.workers.sends, *entry.workers.setup]
    if entry.unpicklable:
        texts += [entry.unpicklable.when, entry.unpicklable.unless, *(case.when for case in entry.unpicklable.cases)]
    return filter(None, texts)


def free_names(expression):
    names = [node for node in ast.walk(ast.parse(expression.replace("[]", "[0]"))) if isinstance(node, ast.Name)]
    return {node.id for node in names} - {node.id for node in names if isinstance(node.ctx, ast.Store)}


def parameters_of(entry):
    return {node.arg for node in ast.walk(ast.parse(f"lambda {entry.parameters}: 0")) if isinstance(node, ast.arg)}


def test_a_generator_expression_counts_as_a_hazard_without_being_run():
    assert {"glob", "iterdir"} <= Catalog().hazardous_methods("pathlib")
