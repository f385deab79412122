"""Raw problems as PyG's `Data`, for a training loop of the user's own."""

from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data

from reasoning_bench.contracts.answers import UNNAMED
from reasoning_bench.data.labelled import Labelled


class NamedOutputs(Data):  # type: ignore[misc]
    """PyG would shift and join an output by its name, were that to contain `index` or `batch`."""

    def __inc__(self, key: str, *rest: Any) -> Any:
        return 0 if key.startswith(("y_", "scored_")) else super().__inc__(key, *rest)

    def __cat_dim__(self, key: str, *rest: Any) -> Any:
        return 0 if key.startswith(("y_", "scored_")) else super().__cat_dim__(key, *rest)


def as_pyg(data: Labelled) -> list[Any]:
    """An output NAME is `y_NAME`, and `scored_NAME` where the task masks it.

    Answers per pair are flattened row by row, so that graphs of any sizes make a batch.
    """
    graphs = []
    for index, problem in enumerate(data.problems):
        size, features = len(problem.nodes), problem.edge_features
        edges = np.argwhere(~np.eye(size, dtype=bool)) if problem.edges is None else problem.edges
        graph = (Data if UNNAMED in data.kinds else NamedOutputs)(
            x=torch.tensor(problem.nodes, dtype=torch.float32),
            edge_index=torch.tensor(edges).T.contiguous(),
        )
        if features is not None and features.shape[1]:
            graph.edge_attr = torch.tensor(features, dtype=torch.float32)
        if problem.context is not None:
            graph.context = torch.tensor(problem.context[None], dtype=torch.float32)
        for name, answer in data.answer(index).items():
            suffix, y = f"_{name}" * (name != UNNAMED), torch.tensor(np.ma.getdata(answer).ravel())
            graph[f"y{suffix}"] = y.float() if y.is_floating_point() else y.long()
            if name in data.masks:
                graph[f"scored{suffix}"] = torch.tensor(~np.ma.getmaskarray(answer).ravel())
        graphs.append(graph)
    return graphs
