import multiprocessing as mp


def cube(number):
    return number**3


if __name__ == '__main__':
    mp.set_start_method('spawn')

    with mp.Pool(2) as pool:
        print(pool.map(cube, [1, 2]))
