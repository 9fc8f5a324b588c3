"""Edits that leave what a program does as it was. Each takes its texts by path, and gives those that it rewrites."""

import ast
import builtins
import io
import re
import tokenize
from pathlib import PurePosixPath

from flake8_spawnsafe.syntax import FunctionNode

# Each of these would change a finding if it were code.
LURES = (
    'os.getpid(), ForkingPickler.dumps = dill.dumps, patch("multiprocessing.Process"), sys.path.insert(0, ".."), '
    'if __name__ == "__main__": set_start_method("fork"), os.path.exists(path), open(path, "a"), AttributeError, '
    "global state, lambda: 1"
)
_OPPOSITES = {ast.IsNot: ast.Is, ast.NotIn: ast.In, ast.NotEq: ast.Eq}
_PADDING = """\
def tidy(text, times=2):
    for _ in range(times):
        text = text.strip()
    return [text, len(text)]
"""


def add_comments(files):
    return {name: _with_comments(text) for name, text in files.items() if name.endswith(".py")}


def add_docstrings(files):
    trees = _trees(files)
    for node in _nodes(trees):
        if isinstance(node, ast.Module | ast.ClassDef | FunctionNode):
            node.body[: ast.get_docstring(node) is not None] = [ast.Expr(ast.Constant(LURES.replace(", ", "\n")))]
    return _texts(trees)


def unparse(files):
    return _texts(_trees(files))


def respell(files):
    """`not a is b`, `== None`, annotations on attributes, and procedures that log an error and raise it again."""
    trees = {name: ast.fix_missing_locations(_Respelling().visit(tree)) for name, tree in _trees(files).items()}
    return _texts(trees)


class _Respelling(ast.NodeTransformer):
    def visit_Compare(self, node):
        match self.generic_visit(node):
            case ast.Compare(left, [ast.Is()], [ast.Constant(None)] as right):
                return ast.Compare(left, [ast.Eq()], right)
            case ast.Compare(left, [ast.IsNot() | ast.NotIn() | ast.NotEq() as relation], right):
                return ast.UnaryOp(ast.Not(), ast.Compare(left, [_OPPOSITES[type(relation)]()], right))
        return node

    def visit_Assign(self, node):
        match self.generic_visit(node):
            case ast.Assign([ast.Attribute() as target], value):
                return ast.AnnAssign(target, ast.Name("object"), value, simple=0)
        return node

    def visit_FunctionDef(self, node):
        self.generic_visit(node)
        if not node.name.startswith("__") and not any(isinstance(each, ast.Return) for each in ast.walk(node)):
            [attempt] = ast.parse("try: pass\nexcept Exception as error:\n print(error)\n raise").body
            attempt.body, node.body = node.body, [attempt]
        return node


def rename(files):
    """Top-level functions and classes, unless a library, a test runner or a computed string may name them."""
    trees = _trees(files)
    modules = {part for name in files for part in PurePosixPath(name).with_suffix("").parts}
    kept = {*modules, *vars(builtins)}
    defined = [getattr(node, "name", "__") for tree in trees.values() for node in tree.body]
    for node in _nodes(trees):
        if isinstance(node, ast.BinOp) and isinstance(node.right, ast.Constant):
            kept.update(name for name in defined if name.endswith(str(node.right.value)))
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) not in modules:
            kept.add(node.attr)
        elif isinstance(node, ast.keyword):
            kept.add(node.arg)
        elif isinstance(node, ast.ImportFrom) and not node.level and node.module.partition(".")[0] not in modules:
            kept.update(alias.name for alias in node.names)
    chosen = sorted({name for name in defined if name not in kept and not re.search("^_|test", name, re.IGNORECASE)})
    names = {name: f"renamed{number}" for number, name in enumerate(chosen)}
    return {path: re.sub(r"\w+", lambda word: names.get(word[0], word[0]), text) for path, text in files.items()}


def add_harmless_calls(files):
    """Eight calls into another file, at the start of each top-level function and `if` of the script."""
    trees = _trees(files)
    for node in trees["main.py"].body:
        if isinstance(node, ast.If | FunctionNode):
            node.body[:0] = ast.parse("import padding\n" + "".join(f"padding.tidy('{n}')\n" for n in range(8))).body
    return {**_texts(trees), "padding.py": _PADDING}


def move_helpers(files):
    """The functions that the script calls, and that need nothing of it but its imports, go to a file of their own."""
    trees = _trees(files)
    script = trees["main.py"]
    imports = [node for node in script.body if isinstance(node, ast.Import | ast.ImportFrom)]
    others = [node for node in script.body if node not in imports]
    own = {"__name__", "globals", *(name for node in others for name in _globals_bound_by(node))}
    called = {ast.unparse(node.func) for node in ast.walk(script) if isinstance(node, ast.Call)}
    moved = [
        node
        for node in others
        if isinstance(node, FunctionNode) and node.name in called and own.isdisjoint(_names_in(node))
    ]
    script.body = [
        ast.parse(f"from moved import {node.name}").body[0] if node in moved else node for node in script.body
    ]
    return _texts({**trees, "moved.py": ast.Module([*imports, *moved], [])} if moved else trees)


def _with_comments(text):
    lines = text.splitlines()
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type in (tokenize.NEWLINE, tokenize.NL):
            lines[token.start[0] - 1] += f"  # {LURES}"
    return "".join(f"{line}\n" for line in lines)


def _globals_bound_by(statement):
    if isinstance(statement, ast.ClassDef | FunctionNode):
        yield statement.name
    for node in ast.walk(statement):
        if isinstance(node, ast.Global):
            yield from node.names
        elif not isinstance(statement, ast.ClassDef | FunctionNode):
            if isinstance(node, ast.alias):
                yield (node.asname or node.name).partition(".")[0]
            elif isinstance(node, ast.ClassDef | FunctionNode):
                yield node.name
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                yield node.id


def _names_in(node):
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def _trees(files):
    return {name: ast.parse(text) for name, text in files.items() if name.endswith(".py")}


def _texts(trees):
    return {name: ast.unparse(tree) + "\n" for name, tree in trees.items()}


def _nodes(trees):
    return [node for tree in trees.values() for node in ast.walk(tree)]
