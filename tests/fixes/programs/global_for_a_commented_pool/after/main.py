from multiprocessing import Pool


def scaled(number):
    return number * scale


def _set_scale(parent_scale):
    global scale
    scale = parent_scale


if __name__ == "__main__":
    scale = 3
    with Pool(
        processes=2,  # one for each core
        maxtasksperchild=None,  # they live as long as the pool
        initializer=_set_scale,
        initargs=(scale,),
    ) as pool:
        print(pool.map(scaled, [1, 2]))
