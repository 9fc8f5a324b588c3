from multiprocessing import Pool

NAME = "report.txt"


def cube(number):
    return number**3


if __name__ == "__main__":
    report = open(NAME, "w")

    print("cubes", file=report, flush=True)
    with Pool(2) as pool:
        print(pool.map(cube, [1, 2]), file=report, flush=True)
    with open(NAME) as finished:
        print(repr(finished.read()))
