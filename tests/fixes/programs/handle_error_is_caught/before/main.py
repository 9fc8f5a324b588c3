import sqlite3
import zipfile
from multiprocessing import Process


class Library:
    def __init__(self, archive):
        self.archive = zipfile.ZipFile(archive)
        self.index = sqlite3.connect("index.db")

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
