import sys
import warnings
from multiprocessing import Pool

if __name__ != "__main__":
    sys.exit()

print("starting")
warnings.simplefilter("error")


def is_strict(_):
    try:
        warnings.warn("careful")
    except UserWarning:
        return True
    return False


with Pool(1) as pool:
    print(pool.map(is_strict, [0]))
