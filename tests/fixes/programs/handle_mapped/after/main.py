import mmap
import os
from multiprocessing import Process
from pathlib import Path


class Tokens:
    def __init__(self, path):
        with path.open("rb") as stream:
            self._buffer_path = os.getcwd(), path
            self._buffer = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)

    def __getstate__(self):
        state = self.__dict__.copy()
        state.pop("_buffer", None)
        return state

    def __setstate__(self, state):
        self.__dict__.update(state)
        with open(os.path.join(*self._buffer_path), "rb") as stream:
            self._buffer = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)

    def show(self):
        print(self._buffer[1:3])


if __name__ == "__main__":
    path = Path("tokens.bin")
    path.write_bytes(b"abcd")
    worker = Process(target=Tokens(path).show)
    worker.start()
    worker.join()
