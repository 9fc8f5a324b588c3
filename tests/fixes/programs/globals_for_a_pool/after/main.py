import argparse
from multiprocessing import Pool

PRICES = {}


def total(item):
    return PRICES.get(item, 0) * args.count


def _set_up_worker(parent_prices, parent_args):
    global args
    PRICES.update(parent_prices)
    args = parent_args


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--count", type=int, default=2)
    args = parser.parse_args()
    PRICES.update(tea=3)
    with Pool(2, initializer=_set_up_worker, initargs=(PRICES, args)) as pool:
        print(pool.map(total, ["tea", "jam"]))
