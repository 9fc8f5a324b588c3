import os
from multiprocessing import Process

import h5py


class Frames:
    def __init__(self, path):
        self.path = path
        self.file = None

    def __getstate__(self):
        state = self.__dict__.copy()
        if state.get("file") is not None:
            state.pop("file", None)
            state.pop("frames", None)
        return state

    def __setstate__(self, state):
        self.__dict__.update(state)
        if "_file_path" in state and "file" not in state:
            self.file = h5py.File(os.path.join(*self._file_path), "r")
            self.frames = self.file["frames"]

    def get(self, index):
        if self.file is None:
            self.file = h5py.File(self.path, "r")
            self._file_path = os.getcwd(), self.path
            self.frames = self.file["frames"]
        return int(self.frames[index])


def show(frames):
    print(frames.get(1))


if __name__ == "__main__":
    with h5py.File("frames.h5", "w") as out:
        out["frames"] = [4, 5]
    frames = Frames("frames.h5")
    print(frames.get(0))
    worker = Process(target=show, args=(frames,))
    worker.start()
    worker.join()
