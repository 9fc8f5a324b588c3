from collections import namedtuple
from multiprocessing import Process


def show(shape, corner):
    print(shape.area(), corner)


def main():
    Point = namedtuple("Point", "x y")

    class Shape:
        sides = 0

    # The only kind so far.
    class Square(Shape):
        sides = 4

        def __init__(self, length):
            super().__init__()
            self.length = length

        def area(self):
            return self.length**2

    worker = Process(target=show, args=(Square(3), Point(1, 2)))
    worker.start()
    worker.join()


if __name__ == "__main__":
    main()
