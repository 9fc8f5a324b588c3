from multiprocessing import Process


class Heartbeat:
    def _beat(self):
        print("beat")

    def run_once(self):
        worker = Process(target=self._beat)
        worker.start()
        worker.join()


if __name__ == "__main__":
    Heartbeat().run_once()
