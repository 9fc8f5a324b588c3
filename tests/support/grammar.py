"""Random programs in all of Python's syntax, over so few names that values keep meeting workers."""

import ast
import re
import textwrap

PRELUDE = """\
import collections, contextlib, copy, copyreg, dataclasses, enum, functools, importlib, itertools, operator, os, sys
import threading, types, typing, argparse, concurrent.futures, lmdb, multiprocessing as mp, torchvision
from torch.utils.data import DataLoader, Dataset
"""
_LIBRARY = """
    len list dict tuple set frozenset sorted reversed zip map filter enumerate range iter next sum min max any str int
    bool type super object getattr setattr delattr hasattr isinstance issubclass callable vars globals locals open
    property staticmethod classmethod print slice __import__ Exception AttributeError KeyError
    collections.namedtuple collections.defaultdict collections.OrderedDict collections.deque contextlib.contextmanager
    contextlib.suppress copy.copy copy.deepcopy copyreg.pickle dataclasses.dataclass dataclasses.field
    dataclasses.replace enum.Enum functools.partial functools.wraps functools.update_wrapper functools.lru_cache
    functools.cached_property functools.reduce importlib.import_module itertools.chain operator.itemgetter os.environ
    os.path.join sys.exit sys.modules sys.platform threading.Lock types.SimpleNamespace types.MethodType
    typing.NamedTuple typing.cast argparse.ArgumentParser concurrent.futures.ProcessPoolExecutor lmdb.open
    mp.Process mp.Pool mp.Queue mp.Manager mp.get_context mp.set_start_method DataLoader Dataset
    torchvision.transforms.Compose
"""
_ATTRIBUTES = """
    a b f start map submit append extend insert pop update get items keys values copy clear setdefault add remove format
    join split setter add_argument parse_args __init__ __call__ __getattr__ __getattribute__ __setattr__ __getstate__
    __setstate__ __reduce__ __new__ __dict__ __class__ __name__ __qualname__ __slots__ __iter__ __len__ __getitem__
    __enter__ __exit__ __get__ __post_init__ __init_subclass__ run
"""
_EXPRESSIONS = """
    N(A) | N(A) | L(A) | L(A) | L(A) | (E).M(A) | N.M(A) | (E)(A) | N.M | (E).M | (E)[E] | N[E:E] | N[::E] | N[E, ...]
    [A1] | (A1,) | {E} | {E: E} | {**(E), 'a': E} | [] | {} | () | (lambda P: E) | (E if E else E) | (N := E)
    (E + E) | (E * E) | (E % E) | (E - E) | (E // E) | (E ** E) | (E @ E) | (-E) | (not E) | (E and E) | (E or E)
    (E == E) | (E < E <= E) | (E is None) | (E in E) | (await N) | (yield E) | (yield) | (yield from E)
    [E for T in E] | (E for T in E if E) | {E: E for T in E} | {E for T in E for T in E} | [E async for T in E]
    f'{N!r:>{N}}x' | t'{N} and {N.M}' | super().M(A) | [1, 'a', N] | {'a': N, 'b': N} | 'a b'.M(A)
    mp.Process(target=E, args=(E,)).start() | mp.Pool(2, E).map(E, E) | list(DataLoader(E, num_workers=2))
"""
_SIMPLE = """
    T = E | N = E | N = E | N = N = E | N += E | N.M += E | N[E] *= E | N: E = E | N: E | E | E | del N | del N.M
    del N[E] | return E | return | raise | raise E from E | assert E, E | pass | break | continue | global N
    nonlocal N | import N | import library as N | from library import N | from library import * | from . import N
    from .. import * | import os.path | type N[K] = E | M = E | mp.Process(target=N, args=(N, N)).start()
"""
_COMPOUND = (
    "def N(P):B",
    "def M(self, P):B",
    "@E\ndef N(P) -> E:B",
    "@L\ndef M(self):B",
    "async def N(P):B",
    "def N[K: E, *Ks, **Q](P):B",
    "class N:B",
    "class N(A):B",
    "@L\nclass N(L):B",
    "class N(Dataset):\n    def __init__(self, P):\n        self.a = E\n    def M(self, P):\n        return E",
    "class N[K = E](N, metaclass=N):B",
    "if E:B",
    "if E:B\nelif E:B\nelse:B",
    "if __name__ == '__main__':B",
    "for T in E:B",
    "async for T in E:B\nelse:B",
    "while E:B\nelse:B",
    "with E as T, E:B",
    "async with E as T:B",
    "try:B\nexcept E as N:B\nelse:B\nfinally:B",
    "try:B\nexcept* E:B",
    "try:B\nexcept N, N:B\nexcept:B",
    "try:B\nfinally:B",
    "match E:\n  case C if E:B\n  case C:B",
)


def _choices(text):
    return re.split(r" \| |\n    ", text.strip())


_SYMBOLS = {
    "N": ["a", "b", "f", "self"],
    "M": _ATTRIBUTES.split(),
    "L": _LIBRARY.split(),
    "T": ["N", "N", "N.M", "N[E]", "(N, N)", "[N, *N]", "(*N, N, N)", "()"],
    "P": ["", "a", "a, b=E", "a=E, /, *b, f=E", "*a, **b"],
    "A": ["", "E", "E", "E, E", "E, E, E", "*E", "E, N=E", "**E", "E, 'M'", "N, 'M', E"],
    "A1": ["E", "E, E", "*E, E"],
    "C": ["N", "_", "1 | None", "'a' as N", "[C, *N]", "{'a': C, **N}", "N(C, a=C)", "N.M"],
    "E": _choices(_EXPRESSIONS),
}
_ATOMS = ["N", "N", "N", "N", "L", "0", "2", "(-1)", "1.5", "None", "True", "''", "'a'", "'M'", "b'a'", "..."]
_SYMBOL = re.compile(r"\b(?:A1|[NMLTPACEB])\b")


def program(random):
    """Text that this Python parses. Like some of what flake8 hands over, it need not compile."""
    return PRELUDE + "".join(_statement(random, depth=2) for _ in range(random.randint(1, 8)))


def _statement(random, depth):
    template = random.choice(_COMPOUND if depth and random.randint(0, 1) else _choices(_SIMPLE))
    text = _expand(template, random, depth, size=2) + "\n"
    try:
        ast.parse(text)
    except SyntaxError:
        return "pass\n"
    return text


def _expand(template, random, depth, size):
    def replace(match):
        if match[0] == "B":
            block = "".join(_statement(random, depth - 1) for _ in range(random.randint(1, 3)))
            return "\n" + textwrap.indent(block.rstrip(), "    ")
        if match[0] != "E":
            return _expand(random.choice(_SYMBOLS[match[0]]), random, depth, size)
        is_atom = size <= 0 or not random.randint(0, 2)
        return _expand(random.choice(_ATOMS if is_atom else _SYMBOLS["E"]), random, depth, size - 1)

    return _SYMBOL.sub(replace, template)
