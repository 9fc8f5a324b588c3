import argparse
from multiprocessing import Pool

PRICES = {}


def total(item):
    return PRICES.get(item, 0) * args.count


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--count", type=int, default=2)
    args = parser.parse_args()
    PRICES.update(tea=3)
    with Pool(2) as pool:
        print(pool.map(total, ["tea", "jam"]))
