from collections.abc import Sequence
from multiprocessing import Process


class Report:
    def __init__(self, title):
        self.title = title
        self.log = open("log.txt", "w")

    def print(self, rows: Sequence[int], style: "Style | None" = None):
        width: int = 4

        def cell(row: int) -> str:
            return str(row).rjust(width)

        def show() -> None:
            print(self.title, *map(cell, rows), style)

        worker = Process(target=show)
        worker.start()
        worker.join()


if __name__ == "__main__":
    Report("sizes").print([1, 2])
