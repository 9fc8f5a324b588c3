import os
import sqlite3
import zipfile
from multiprocessing import Process


class Library:
    def __init__(self, archive):
        self.archive = zipfile.ZipFile(archive)
        self._archive_path = os.getcwd(), archive
        self.index = sqlite3.connect("index.db")
        self._index_path = os.getcwd(), "index.db"

    def __getstate__(self):
        state = self.__dict__.copy()
        state.pop("archive", None)
        state.pop("index", None)
        return state

    def __setstate__(self, state):
        self.__dict__.update(state)
        self.archive = zipfile.ZipFile(os.path.join(*self._archive_path))
        self.index = sqlite3.connect(os.path.join(*self._index_path))

    def show(self):
        print(self.archive.read("a.txt"), self.index.execute("select 1 + 1").fetchone())


def main():
    with zipfile.ZipFile("books.zip", "w") as out:
        out.writestr("a.txt", "text")
    try:
        library = Library("missing.zip")
    except OSError:
        library = Library("books.zip")
    worker = Process(target=library.show)
    worker.start()
    worker.join()


if __name__ == "__main__":
    main()
