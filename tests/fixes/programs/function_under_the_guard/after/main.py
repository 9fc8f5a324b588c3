import functools
from multiprocessing import Pool


def area(radius):
    import math

    return math.pi * radius**2


def _rounded_area(radius, digits):
    return round(area(radius), digits)


if __name__ == "__main__":
    import math

    digits = 1

    rounded_area = functools.partial(_rounded_area, digits=digits)

    with Pool(2) as pool:
        print(pool.map(rounded_area, [1, 2]))
