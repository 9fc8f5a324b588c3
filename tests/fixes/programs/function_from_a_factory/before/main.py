from multiprocessing import Process


def announcer(prefix):
    def announce(*words, **options):
        print(prefix, *words, **options)

    return announce


def choose(loud):
    if loud:
        def say(text):
            print(text.upper())
    else:
        say = print
    return say


if __name__ == "__main__":
    for target in announcer(">"), choose(True):
        worker = Process(target=target, args=("ready",))
        worker.start()
        worker.join()
