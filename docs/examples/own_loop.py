"""A training loop of your own, whose model ends as a row in the report."""

import torch
from torch.utils.data import DataLoader

import reasoning_bench as rb

TASK, OPTIONS = "count", {"recipe": {"train_size": 5_000}}


class Model(torch.nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.encode = rb.nn.MLP(shape.inputs, 32, 32)
        self.decode = rb.nn.Decoder(shape, 32, "sum", layers=0)

    def forward(self, batch):
        return self.decode(self.encode(batch.inputs()), batch)


torch.manual_seed(0)
train, test = (rb.dataset(TASK, split, **OPTIONS) for split in ("train", "test"))
model = Model(train.shape)
optimiser = torch.optim.Adam(model.parameters(), lr=0.003)
for _ in range(10):
    for inputs, targets in DataLoader(train, batch_size=64, shuffle=True):
        batch = rb.Batch(**inputs)
        optimiser.zero_grad()
        train.loss(model(batch), batch, targets).backward()
        optimiser.step()

print(rb.score(TASK, test.predict(model), "my loop", **OPTIONS))
