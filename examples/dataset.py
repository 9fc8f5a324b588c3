import lmdb
from torch.utils.data import Dataset


class Captions(Dataset):
    def __init__(self, path, transform):
        self.env = lmdb.open(path, readonly=True, lock=False)
        self.transform = transform

    def __len__(self):
        return self.env.stat()["entries"]

    def __getitem__(self, index):
        with self.env.begin() as txn:
            return self.transform(txn.get(b"%d" % index).decode())
