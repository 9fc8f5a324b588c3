"""Calls that open something, and whether opening it again gives the same thing."""

from __future__ import annotations

import ast
import re

from ..plans import Declined
from ..tree.module import ParsedFile
from ..tree.syntax import after_docstring, argument, find, last_name, start
from ..tree.workspace import Cause
from .classes import Holder

LMDB = {"lmdb.open", "lmdb.Environment"}
_SQLITE = "sqlite3.connect"
_MMAP = "mmap.mmap"
# Each takes its mode second, and reads by default.
_STREAMS = {
    "open",
    "io.open",
    "codecs.open",
    "gzip.open",
    "gzip.GzipFile",
    "bz2.open",
    "lzma.open",
    "soundfile.SoundFile",
}
WITH_NAMED_PARTS = {"h5py.File", "netCDF4.Dataset"}
_ARCHIVES = {*WITH_NAMED_PARTS, "zipfile.ZipFile", "tarfile.open", "rasterio.open", "tables.open_file"}
NUMPY_LOAD = "numpy.load"
_OPENERS = {*LMDB, _SQLITE, _MMAP, *_STREAMS, *_ARCHIVES, NUMPY_LOAD}

_CHANGES_A_DATABASE = re.compile(
    r"\b(insert|update|delete|replace|create|drop|alter|attach|pragma)\s|\.(commit|executescript|executemany|create_\w+)\(",
    re.IGNORECASE,
)
_MOVES_ON = {"read", "readline", "readlines", "readinto", "read_byte", "fetchone", "fetchmany", "next", "iternext"}
_SETS_THE_PLACE = {"seek", "execute", "set_key", "set_range", "first"}


def opener_of(module: ParsedFile, node: ast.AST | None) -> str:
    """The dotted name of what the call opens something with; `path.open()` counts as `open`."""
    if not isinstance(node, ast.Call):
        return ""
    name = module.qualified(node.func)
    return name if name in _OPENERS else "open" if not name and _is_path_open(node) else ""


def opening_call(module: ParsedFile, node: ast.AST | None) -> ast.Call | None:
    """The call itself, or the one in a function of this module that does nothing else."""
    if isinstance(node, ast.Call) and opener_of(module, node):
        return node
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        match module.variable(node.func).bindings:
            case [ast.FunctionDef(decorator_list=[]) as function]:
                match after_docstring(function):
                    case [ast.Return(value=ast.Call() as call)] if opener_of(module, call):
                        return call
    return None


def cause_and_callers(site: Cause) -> list[ast.expr | ast.stmt]:
    """Where the cause is all that a function does, calling that function opens the handle too."""
    calls = find(site.module.tree, ast.Call)
    return list(dict.fromkeys([site.node, *(call for call in calls if opening_call(site.module, call) is site.node)]))


def require_read_only(holder: Holder, call: ast.Call) -> None:
    module = holder.module
    opener = opener_of(module, call)
    if any(isinstance(one, ast.Starred) for one in call.args) or any(one.arg is None for one in call.keywords):
        is_read_only = False
    elif opener in LMDB:
        is_read_only = getattr(argument(call, 3, "readonly"), "value", False) is True
    elif opener == _MMAP:
        is_read_only = last_name(argument(call, None, "access", "prot")) in ("ACCESS_READ", "PROT_READ")
    elif opener == _SQLITE:
        classes = map(ast.unparse, (holder.node, *holder.relatives()))
        is_read_only = not holder.site.mentions(r"[:=]memory") and not any(map(_CHANGES_A_DATABASE.search, classes))
    else:
        mode = argument(call, 0 if _is_path_open(call) and not module.qualified(call.func) else 1, "mode", "mmap_mode")
        is_read_only = mode is None or (
            isinstance(mode, ast.Constant) and bool(re.fullmatch(r"r[bt]?(:\w*\*?)?", str(mode.value)))
        )
    if not is_read_only:
        raise Declined("it may be open for writing, and opening it again could lose data")


def require_no_position(holder: Holder, attribute: str, call: ast.Call) -> None:
    """A new handle starts at the beginning, so no method may count on where the last one left off."""
    module = holder.module
    opener = opener_of(module, call)
    if opener in _ARCHIVES:
        return
    uses = sorted((use for use in holder.uses(attribute) if isinstance(use.ctx, ast.Load)), key=start)
    first_uses: dict[ast.stmt, str] = {}
    for use in uses:
        parent = module.parent[use]
        action = last_name(parent)
        is_neutral = isinstance(parent, ast.Compare | ast.If | ast.UnaryOp) or action in (
            "close",
            "closed",
            "fileno",
            "name",
        )
        if not is_neutral and (opener in _STREAMS or action in _MOVES_ON | _SETS_THE_PLACE):
            first_uses.setdefault(holder.method_of(use), action)
    readers = [getattr(method, "name", "") for method, action in first_uses.items() if action not in _SETS_THE_PLACE]
    # A process runs once, and nothing has read before it.
    is_read_once = readers == ["run"] and len(first_uses) == 1
    if set(readers) - {"__init__", "__post_init__"} and not is_read_once:
        raise Declined(f"`self.{attribute}` is read from where it last stood, and a new handle starts at the beginning")


def derived_from(node: ast.AST | None) -> ast.expr | None:
    """`env` for `env.begin()`, `file["images"]` and the like, which give a handle on the same thing."""
    match node:
        case ast.Call(func=ast.Attribute(value=source, attr="begin" | "cursor" | "fileno"), args=[]):
            keywords = node.keywords
            is_plain = all(isinstance(one.value, ast.Constant) for one in keywords)
            return source if is_plain and "write=True" not in ast.unparse(node) else None
        case ast.Subscript(value=source, slice=ast.Constant(value=str())):
            return source
    return None


def _is_path_open(call: ast.Call) -> bool:
    if not isinstance(call.func, ast.Attribute) or call.func.attr != "open":
        return False
    owner = call.func.value
    return (
        isinstance(owner, ast.BinOp)
        or "path" in last_name(owner.func if isinstance(owner, ast.Call) else owner).lower()
    )
