import sys
import warnings
from multiprocessing import Pool


def is_strict(_):
    try:
        warnings.warn("careful")
    except UserWarning:
        return True
    return False


if __name__ == "__main__":
    print("starting")

warnings.simplefilter("error")

if __name__ == "__main__":
    with Pool(1) as pool:
        print(pool.map(is_strict, [0]))
