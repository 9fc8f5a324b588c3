import functools
import os
from multiprocessing import Process


class Records:
    def __init__(self, folder, width):
        self.width = width
        # fixed width
        self._file_path = os.path.join(folder, "records.bin")

    @functools.cached_property
    def file(self):
        return open(self._file_path, "rb")

    def __getstate__(self):
        state = self.__dict__.copy()
        state.pop("file", None)
        return state

    def get(self, index):
        self.file.seek(index * self.width)
        return self.file.read(self.width)


def show(records):
    print(records.get(1))


if __name__ == "__main__":
    with open("records.bin", "wb") as out:
        out.write(b"aabbcc")
    records = Records(".", 2)
    print(records.get(2))
    worker = Process(target=show, args=(records,))
    worker.start()
    worker.join()
