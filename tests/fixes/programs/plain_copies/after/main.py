import os
from multiprocessing import Process


def show(names, squares, environment):
    print("a" in names, len(names), next(squares), list(squares), environment.get("NOT_SET"))


if __name__ == "__main__":
    sizes = {"a": 1}
    sizes["b"] = 2
    names = list(sizes.keys())
    squares = iter(list(number * number for number in range(3)))
    environment = os.environ.copy()
    worker = Process(target=show, args=(names, squares, environment))
    worker.start()
    worker.join()
