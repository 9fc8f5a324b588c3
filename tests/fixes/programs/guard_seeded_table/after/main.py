import random
from multiprocessing import Pool

random.seed(4)
WEIGHTS = [random.randint(1, 9) for _ in range(3)]


def weigh(index):
    return WEIGHTS[index]


if __name__ == "__main__":
    with Pool(2) as pool:
        print(WEIGHTS, pool.map(weigh, range(3)))
