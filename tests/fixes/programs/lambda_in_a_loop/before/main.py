from multiprocessing import Process


def main():
    for rank in range(2):
        worker = Process(target=lambda: print("now", rank))
        worker.start()
        worker.join()
    workers = [Process(target=lambda rank=rank: print("later", rank)) for rank in range(2)]
    for worker in workers:
        worker.start()
        worker.join()


if __name__ == "__main__":
    main()
