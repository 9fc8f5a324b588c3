import functools
from multiprocessing import Process


def _shape(self, value, clip):
    return clip(value * self.slope)


def _clip(value):
    return min(value, 4)


class Ramp:
    def __init__(self, slope):
        self.slope = slope
        clip = _clip
        self.shape = functools.partial(_shape, self, clip=clip)

    def show(self):
        print([self.shape(step) for step in range(3)])


if __name__ == "__main__":
    ramp = Ramp(1)
    ramp.slope = 3
    worker = Process(target=ramp.show)
    worker.start()
    worker.join()
