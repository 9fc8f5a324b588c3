import functools
import os
import weakref
from multiprocessing import Process

import lmdb

_LMDB_ENVS = weakref.WeakValueDictionary()


def _open_lmdb(path, **options):
    # One process must not open one LMDB path twice.
    key = os.path.realpath(path)
    env = _LMDB_ENVS.get(key)
    if env is None:
        env = _LMDB_ENVS[key] = lmdb.open(path, **options)
    return env


class Captions:
    def __init__(self, path):
        self.path = path
        self.count = self.env.stat()["entries"]

    @functools.cached_property
    def env(self):
        return _open_lmdb(self.path, readonly=True, lock=False)

    @functools.cached_property
    def txn(self):
        return self.env.begin()

    def __getstate__(self):
        state = self.__dict__.copy()
        state.pop("env", None)
        state.pop("txn", None)
        return state

    def get(self, key):
        return self.txn.get(key)


def write(key):
    with lmdb.open("captions", map_size=1 << 20) as env, env.begin(write=True) as txn:
        txn.put(key, key * 2)


def show(captions):
    print(captions.count, captions.get(b"a"))


def main():
    # Writing again works only once the reader has let go of the environment.
    for key in b"a", b"b":
        write(key)
        worker = Process(target=show, args=(Captions("captions"),))
        worker.start()
        worker.join()


if __name__ == "__main__":
    main()
