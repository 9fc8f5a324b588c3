import torch
from torch.utils.data import DataLoader

scale = 3


def _collate(rows):
    return torch.tensor(rows) * scale


if __name__ == "__main__":
    print("scale", scale)
    loader = DataLoader(range(4), batch_size=2, num_workers=1, collate_fn=_collate)
    for batch in loader:
        print(batch.tolist())
