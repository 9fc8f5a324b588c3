import os
import weakref
from multiprocessing import Process

import lmdb


def connect(path):
    return lmdb.open(path, readonly=True, lock=False)


class Count:
    def __init__(self, path):
        self.env = connect(path)
        self.entries = self.env.stat()["entries"]
        self.env.close()

    def __getstate__(self):
        state = self.__dict__.copy()
        state.pop("env", None)
        return state


_LMDB_ENVS = weakref.WeakValueDictionary()


def _open_lmdb(path, **options):
    # One process must not open one LMDB path twice.
    env = _LMDB_ENVS.get(path)
    if env is None:
        env = _LMDB_ENVS[path] = lmdb.open(path, **options)
    return env


class Reader:
    def __init__(self, path):
        env = lmdb.open(path, readonly=True,
                        lock=False)
        self._txn_path = os.path.realpath(path)
        _LMDB_ENVS[self._txn_path] = env
        self.entries = env.stat()["entries"]
        self.txn = env.begin(buffers=False)

    def __getstate__(self):
        state = self.__dict__.copy()
        state.pop("txn", None)
        return state

    def __setstate__(self, state):
        self.__dict__.update(state)
        self.txn = _open_lmdb(
            self._txn_path,
            readonly=True,
            lock=False,
        ).begin(buffers=False)


def show(count, reader):
    print(count.entries, reader.entries, reader.txn.get(b"a"))


def main():
    with lmdb.open("words", map_size=1 << 20) as env, env.begin(write=True) as txn:
        txn.put(b"a", b"apple")
    del env, txn
    worker = Process(target=show, args=(Count("words"), Reader("words")))
    worker.start()
    worker.join()


if __name__ == "__main__":
    main()
