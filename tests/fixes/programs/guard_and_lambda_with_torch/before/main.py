import torch
from torch.utils.data import DataLoader

scale = 3
print("scale", scale)
loader = DataLoader(range(4), batch_size=2, num_workers=1, collate_fn=lambda rows: torch.tensor(rows) * scale)
for batch in loader:
    print(batch.tolist())
