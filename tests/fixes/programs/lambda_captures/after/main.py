from functools import partial
from multiprocessing import Process


def show(steps):
    print(steps["shift"](1), steps["shift"](1, 5), steps["tag"](1, offset=2), steps["root"](16))


def _shift(value, extra=0, *, factor, offset):
    return value * factor + offset + extra


def _tag(offset, /, *values, **labels):
    return (offset, values, labels)


def _root(value):
    import math
    return math.sqrt(value)


def main(offset):
    import math

    if offset > 0:
        factor = 2
    else:
        factor = 3
    steps = {
        "shift": partial(_shift, factor=factor, offset=offset),
        "tag": partial(_tag, offset),
        "root": _root,
    }
    worker = Process(target=partial(show, steps))
    worker.start()
    worker.join()


if __name__ == "__main__":
    main(10)
