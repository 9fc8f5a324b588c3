from multiprocessing import Process


class Options(dict):
    __delattr__ = dict.__delitem__

    def __getattr__(self, name):
        if name in ("__getstate__", "__setstate__"):
            raise AttributeError(name)
        return dict.__getitem__(self, name)


class Lenient(dict):
    # A missing option is None.
    def __getattr__(self, name):
        if name in ("__getstate__", "__setstate__"):
            raise AttributeError(name)
        return dict.get(self, name)


class Settings:
    def __init__(self, values):
        self.values = values

    def __getattr__(self, key):
        if key in ("__getstate__", "__setstate__"):
            raise AttributeError(key)
        return self.values[key]


class Proxy:
    def __init__(self, inner):
        self.inner = inner

    def __getattr__(self, name):
        """Everything else is the inner object's."""
        if name in ("__getstate__", "__setstate__"):
            raise AttributeError(name)
        return getattr(self.inner, name)


def show(options, lenient, settings, proxy):
    print(options.size, lenient.missing, settings.depth, proxy.__self__)


if __name__ == "__main__":
    options, lenient = Options(size=1), Lenient()
    options.source = lenient.source = "defaults"
    worker = Process(target=show, args=(options, lenient, Settings({"depth": 2}), Proxy("text".upper)))
    worker.start()
    worker.join()
