import functools
from multiprocessing import Process


def _call_print(rank):
    return print("now", rank)


def _apply_print(rank):
    return print("later", rank)


def main():
    for rank in range(2):
        worker = Process(target=functools.partial(_call_print, rank=rank))
        worker.start()
        worker.join()
    workers = [Process(target=functools.partial(_apply_print, rank=rank)) for rank in range(2)]
    for worker in workers:
        worker.start()
        worker.join()


if __name__ == "__main__":
    main()
