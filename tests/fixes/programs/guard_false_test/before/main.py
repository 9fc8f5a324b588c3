import multiprocessing as mp


def cube(number):
    return number**3


if mp.parent_process() is None:
    with mp.Pool(2) as pool:
        print(pool.map(cube, [1, 2]))
