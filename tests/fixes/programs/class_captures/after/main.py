import functools
from multiprocessing import Process


class Greeter(Process):
    def __init__(self, name, *, greeting: str, **options):
        self._captured_greeting = greeting
        super().__init__(**options)
        self.guest = name

    def run(self):
        print(self._captured_greeting, self.guest)


def greeter_class(greeting: str):
    return functools.partial(Greeter, greeting=greeting)


class Ruler:
    """It has no constructor yet."""

    def __init__(self, *, width):
        self._width = width

    def show(self):
        print(f"{'-' * self._width}|")


def main(width):
    for worker in greeter_class("hello")("you"), Process(target=Ruler(width=width).show):
        worker.start()
        worker.join()


if __name__ == "__main__":
    main(3)
