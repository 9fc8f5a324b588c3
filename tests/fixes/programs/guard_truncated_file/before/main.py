from multiprocessing import Pool

NAME = "report.txt"
report = open(NAME, "w")


def cube(number):
    return number**3


if __name__ == "__main__":
    print("cubes", file=report, flush=True)
    with Pool(2) as pool:
        print(pool.map(cube, [1, 2]), file=report, flush=True)
    with open(NAME) as finished:
        print(repr(finished.read()))
