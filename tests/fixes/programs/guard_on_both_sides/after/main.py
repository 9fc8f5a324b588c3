from multiprocessing import Pool
from pathlib import Path


def look_up(index):
    return table[index]


if __name__ == "__main__":
    print("writing the table")
    Path("table.txt").write_text("3 5 7")

table = [int(word) for word in Path("table.txt").read_text().split()]
table.append(11)

if __name__ == "__main__":
    with Pool(2) as pool:
        print(pool.map(look_up, range(4)))
