from multiprocessing import Process


def show(names, squares):
    print("a" in names, len(names), next(squares), list(squares))


if __name__ == "__main__":
    sizes = {"a": 1}
    sizes["b"] = 2
    names = sizes.keys()
    squares = (number * number for number in range(3))
    worker = Process(target=show, args=(names, squares))
    worker.start()
    worker.join()
