import functools
from collections.abc import Sequence
from multiprocessing import Process


def _show(cell, rows: Sequence[int], style: "Style | None", title) -> None:
    print(title, *map(cell, rows), style)


def _cell(row: int, width: int) -> str:
    return str(row).rjust(width)


class Report:
    def __init__(self, title):
        self.title = title
        self.log = open("log.txt", "w")

    def print(self, rows: Sequence[int], style: "Style | None" = None):
        width: int = 4

        cell = functools.partial(_cell, width=width)

        show = functools.partial(
            _show,
            cell=cell,
            rows=rows,
            style=style,
            title=self.title,
        )

        worker = Process(target=show)
        worker.start()
        worker.join()


if __name__ == "__main__":
    Report("sizes").print([1, 2])
