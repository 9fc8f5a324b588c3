from multiprocessing import Process


def main():
    def tidy(text):
        return text.strip()

    # Prints one line.
    def greet(
        name: str,
        mark: str = "!",
    ) -> None:
        print(tidy(greeting), name + mark, """
    two lines""")

    greeting = " hello "
    worker = Process(target=greet, args=("you", "?"))
    worker.start()
    worker.join()


if __name__ == "__main__":
    main()
