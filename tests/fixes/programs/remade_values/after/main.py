import functools
import threading
from multiprocessing import Process


class Counter:
    def __init__(self):
        import math

        self.math = math
        self.lock = threading.Lock()
        self.root = functools.lru_cache(maxsize=8)(self._root)

    def __getstate__(self):
        state = self.__dict__.copy()
        state.pop("math", None)
        state.pop("lock", None)
        state.pop("root", None)
        return state

    def __setstate__(self, state):
        self.__dict__.update(state)
        import math
        self.math = math
        self.lock = threading.Lock()
        self.root = functools.lru_cache(maxsize=8)(self._root)

    def _root(self, number):
        return self.math.isqrt(number)

    def show(self):
        with self.lock:
            print(self.root(17))


if __name__ == "__main__":
    worker = Process(target=Counter().show)
    worker.start()
    worker.join()
