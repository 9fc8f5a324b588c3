from multiprocessing import Pool

if __name__ == "__main__":
    import math

    def area(radius):
        return math.pi * radius**2

    digits = 1

    def rounded_area(radius):
        return round(area(radius), digits)

    with Pool(2) as pool:
        print(pool.map(rounded_area, [1, 2]))
