from multiprocessing import Process

import lmdb


class Captions:
    def __init__(self, path):
        self.path = path
        self.env = lmdb.open(self.path, readonly=True, lock=False)
        self.txn = self.env.begin()
        self.count = self.env.stat()["entries"]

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
