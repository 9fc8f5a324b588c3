from collections import defaultdict
from multiprocessing import Process

shout = lambda text, mark='!': text.upper() + mark  # used for titles
_identity = 'taken'


def show(steps, counts):
    print([step('né') for step in steps], counts['none'], _identity)


def main():
    steps = ['é' and (lambda text: text), shout]
    steps.append(lambda text: text[::-1])
    steps.append(lambda text: text[::-1])
    steps.append(
        lambda text: text
        + '?'  # a question
    )
    counts = defaultdict(lambda: 0)
    worker = Process(target=show, args=(steps, counts))
    worker.start()
    worker.join()


if __name__ == '__main__':
    main()
