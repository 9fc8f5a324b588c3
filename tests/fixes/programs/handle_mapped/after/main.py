import functools
import mmap
from multiprocessing import Process
from pathlib import Path


class Tokens:
    def __init__(self, path):
        self._buffer_path = path

    @functools.cached_property
    def _buffer(self):
        with self._buffer_path.open("rb") as stream:
            return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)

    def __getstate__(self):
        state = self.__dict__.copy()
        state.pop("_buffer", None)
        return state

    def show(self):
        print(self._buffer[1:3])


if __name__ == "__main__":
    path = Path("tokens.bin")
    path.write_bytes(b"abcd")
    worker = Process(target=Tokens(path).show)
    worker.start()
    worker.join()
