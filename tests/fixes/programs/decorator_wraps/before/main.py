from multiprocessing import Process


def repeat(times):
    def decorate(function):
        def wrapper(*args):
            for _ in range(times):
                function(*args)

        return wrapper

    return decorate


@repeat(2)
def greet(name):
    print("hello", name)


if __name__ == "__main__":
    worker = Process(target=greet, args=("you",))
    worker.start()
    worker.join()
