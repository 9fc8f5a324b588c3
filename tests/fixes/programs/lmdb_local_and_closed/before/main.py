from multiprocessing import Process

import lmdb


def connect(path):
    return lmdb.open(path, readonly=True, lock=False)


class Count:
    def __init__(self, path):
        self.env = connect(path)
        self.entries = self.env.stat()["entries"]
        self.env.close()


class Reader:
    def __init__(self, path):
        env = lmdb.open(path, readonly=True,
                        lock=False)
        self.entries = env.stat()["entries"]
        self.txn = env.begin(buffers=False)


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
