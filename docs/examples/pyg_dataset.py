"""A run on a PyG data set. Each node's answer is its number of neighbours."""

import torch
from torch_geometric.data import Data, InMemoryDataset
from torch_geometric.utils import degree, erdos_renyi_graph

import reasoning_bench as rb


def graph(size):
    edges = erdos_renyi_graph(size, 0.3)
    return Data(x=torch.ones(size, 1), edge_index=edges, y=degree(edges[1], size, torch.long))


class Degrees(InMemoryDataset):
    def __init__(self, count):
        super().__init__()
        self.data, self.slices = self.collate([graph(10 + index % 6) for index in range(count)])


torch.manual_seed(0)
results = rb.run(Degrees(1_000), ["gnn-max", "gnn-sum"], reference="gnn-max", recipe={"steps": 500})
print(results)

model = rb.load_model(results.cells[1])
print(model.predict([graph(12)]))
