import multiprocessing as mp

mp.set_start_method('spawn')


def cube(number):
    return number**3


if __name__ == '__main__':
    with mp.Pool(2) as pool:
        print(pool.map(cube, [1, 2]))
