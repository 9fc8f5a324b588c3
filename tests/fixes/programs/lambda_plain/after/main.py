from collections import defaultdict
from multiprocessing import Process


# used for titles
def shout(text, mark='!'):
    return text.upper() + mark


_identity = 'taken'


def show(steps, counts):
    print([step('né') for step in steps], counts['none'], _identity)


def _identity_for_main(text):
    return text


def _select(text):
    return text[::-1]


def _select_for_main(text):
    return text[::-1]


def _compute(text):
    return (
        text
        + '?'
    )


def _default_count():
    return 0


def main():
    steps = ['é' and _identity_for_main, shout]
    steps.append(_select)
    steps.append(_select_for_main)
    steps.append(
        _compute  # a question
    )
    counts = defaultdict(_default_count)
    worker = Process(target=show, args=(steps, counts))
    worker.start()
    worker.join()


if __name__ == '__main__':
    main()
