from multiprocessing import Process


def greeter_class(greeting: str):
    class Greeter(Process):
        def __init__(self, name, **options):
            super().__init__(**options)
            self.guest = name

        def run(self):
            print(greeting, self.guest)

    return Greeter


def main(width):
    class Ruler:
        """It has no constructor yet."""

        def show(self):
            print(f"{'-' * width}|")

    for worker in greeter_class("hello")("you"), Process(target=Ruler().show):
        worker.start()
        worker.join()


if __name__ == "__main__":
    main(3)
