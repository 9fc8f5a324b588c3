from functools import partial
from multiprocessing import Process


def show(steps):
    print(steps["shift"](1), steps["shift"](1, 5), steps["tag"](1, offset=2), steps["root"](16))


def main(offset):
    import math

    if offset > 0:
        factor = 2
    else:
        factor = 3
    steps = {
        "shift": lambda value, extra=0: value * factor + offset + extra,
        "tag": lambda *values, **labels: (offset, values, labels),
        "root": lambda value: math.sqrt(value),
    }
    worker = Process(target=partial(show, steps))
    worker.start()
    worker.join()


if __name__ == "__main__":
    main(10)
