from multiprocessing import Process


class Ramp:
    def __init__(self, slope):
        self.slope = slope
        clip = lambda value: min(value, 4)
        self.shape = lambda value: clip(value * self.slope)

    def show(self):
        print([self.shape(step) for step in range(3)])


if __name__ == "__main__":
    ramp = Ramp(1)
    ramp.slope = 3
    worker = Process(target=ramp.show)
    worker.start()
    worker.join()
