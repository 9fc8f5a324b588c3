"""Works where fork is the default. Fails on macOS, on Windows, and everywhere from Python 3.14 on."""

import lmdb
from torch.utils.data import DataLoader

from dataset import Captions


def main():
    with lmdb.open("captions.lmdb") as env, env.begin(write=True) as txn:
        txn.put(b"0", b"A Red Fox")

    dataset = Captions("captions.lmdb", transform=lambda text: text.lower())
    for batch in DataLoader(dataset, num_workers=1):
        print(batch)


if __name__ == "__main__":
    main()
