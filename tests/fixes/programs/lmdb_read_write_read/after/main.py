import os
import weakref
from multiprocessing import Process

import lmdb

_LMDB_ENVS = weakref.WeakValueDictionary()


def _open_lmdb(path, **options):
    # One process must not open one LMDB path twice.
    env = _LMDB_ENVS.get(path)
    if env is None:
        env = _LMDB_ENVS[path] = lmdb.open(path, **options)
    return env


class Captions:
    def __init__(self, path):
        self.path = path
        self.env = lmdb.open(self.path, readonly=True, lock=False)
        self._env_path = os.path.realpath(self.path)
        _LMDB_ENVS[self._env_path] = self.env
        self.txn = self.env.begin()
        self.count = self.env.stat()["entries"]

    def __getstate__(self):
        state = self.__dict__.copy()
        state.pop("env", None)
        state.pop("txn", None)
        return state

    def __setstate__(self, state):
        self.__dict__.update(state)
        self.env = _open_lmdb(self._env_path, readonly=True, lock=False)
        self.txn = self.env.begin()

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
