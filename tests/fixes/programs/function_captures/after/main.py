import functools
from multiprocessing import Process


def tidy(text):
    return text.strip()


# Prints one line.
def _greet(
    name: str,
    mark: str = "!",
    *,
    greeting,
) -> None:
    print(tidy(greeting), name + mark, """
    two lines""")


def main():
    greeting = " hello "
    worker = Process(target=functools.partial(_greet, greeting=greeting), args=("you", "?"))
    worker.start()
    worker.join()


if __name__ == "__main__":
    main()
