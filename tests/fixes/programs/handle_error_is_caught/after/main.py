import functools
import sqlite3
import zipfile
from multiprocessing import Process


class Library:
    def __init__(self, archive):
        self._archive_path = archive
        self.archive = zipfile.ZipFile(self._archive_path)
        self.index = sqlite3.connect("index.db")

    @functools.cached_property
    def archive(self):
        return zipfile.ZipFile(self._archive_path)

    @functools.cached_property
    def index(self):
        return sqlite3.connect("index.db")

    def __getstate__(self):
        state = self.__dict__.copy()
        state.pop("archive", None)
        state.pop("index", None)
        return state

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
