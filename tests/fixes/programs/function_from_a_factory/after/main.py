import functools
from multiprocessing import Process


def _announce(prefix, /, *words, **options):
    print(prefix, *words, **options)


def announcer(prefix):
    return functools.partial(_announce, prefix)


def _say(text):
    print(text.upper())


def choose(loud):
    if loud:
        say = _say
    else:
        say = print
    return say


if __name__ == "__main__":
    for target in announcer(">"), choose(True):
        worker = Process(target=target, args=("ready",))
        worker.start()
        worker.join()
