import os
from multiprocessing import Process


class Records:
    def __init__(self, folder, width):
        self.width = width
        self.file = open(os.path.join(folder, "records.bin"), "rb")  # fixed width
        self._file_path = os.getcwd(), os.path.join(folder, "records.bin")

    def __getstate__(self):
        state = self.__dict__.copy()
        state.pop("file", None)
        return state

    def __setstate__(self, state):
        self.__dict__.update(state)
        self.file = open(os.path.join(*self._file_path), "rb")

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
