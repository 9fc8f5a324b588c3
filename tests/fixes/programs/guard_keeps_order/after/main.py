from multiprocessing import Pool


def double(number):
    return 2 * number


if __name__ == "__main__":
    limits = {"low": 1}

    alias = limits
    print("start")
    alias["low"] = 5
    LOW = limits["low"]

    def report(values, low=LOW):
        print([value for value in values if value > low])

    with Pool(2) as pool:
        report(pool.map(double, range(5)))
