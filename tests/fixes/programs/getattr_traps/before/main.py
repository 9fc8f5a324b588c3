from multiprocessing import Process


class Options(dict):
    __getattr__ = dict.__getitem__
    __delattr__ = dict.__delitem__


class Lenient(dict):
    # A missing option is None.
    __getattr__ = dict.get


class Settings:
    def __init__(self, values):
        self.values = values

    def __getattr__(self, key): return self.values[key]


class Proxy:
    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        """Everything else is the inner object's."""
        return getattr(self.inner, name)


def show(options, lenient, settings, proxy):
    print(options.size, lenient.missing, settings.depth, proxy.__self__)


if __name__ == "__main__":
    options, lenient = Options(size=1), Lenient()
    options.source = lenient.source = "defaults"
    worker = Process(target=show, args=(options, lenient, Settings({"depth": 2}), Proxy("text".upper)))
    worker.start()
    worker.join()
