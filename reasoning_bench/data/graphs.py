"""PyG's `Data` and NetworkX's graphs as problems. Neither library is imported."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reasoning_bench.contracts.answers import UNNAMED
from reasoning_bench.data.rows import Row, numbers, same_keys
from reasoning_bench.errors import InputError


def is_graph(value: object) -> bool:
    homes = (cls.__module__ for cls in type(value).__mro__)
    return any(x == "torch_geometric.data.data" or x.startswith("networkx.") for x in homes)


def are_graphs(value: Any) -> bool:
    """Whether it is a list or a data set of graphs."""
    if isinstance(value, str | Mapping | type) or is_graph(value):
        return False
    indexed = hasattr(value, "__len__") and hasattr(value, "__getitem__")
    return indexed and len(value) > 0 and is_graph(value[0])


def rows_of(graphs: Any, noun: str = "graph") -> list[Row]:
    rows = []
    for index in range(len(graphs)):
        place, graph = f"{noun} {index}", graphs[index]
        if not is_graph(graph):
            raise InputError(f"{place} is a {type(graph).__name__}, not a PyG or NetworkX graph")
        rows.append(_of_pyg(place, graph) if hasattr(graph, "to_dict") else _of_nx(place, graph))
    return rows


def _of_pyg(place: str, graph: Any) -> Row:
    values = {
        key: x.detach().cpu().numpy() if hasattr(x, "detach") else x
        for key, x in graph.to_dict().items()
    }

    def columns(*keys: str) -> Any:
        found = [np.asarray(values[key]) for key in keys if key in values]
        return np.column_stack(found) if found else None

    inputs = {"nodes": columns("x", "pos"), "edge_features": columns("edge_attr", "edge_weight")}
    if inputs["nodes"] is None:
        inputs["nodes"] = np.ones(graph.num_nodes or 0, np.int8)
    if "edge_index" in values:
        inputs["edges"] = np.transpose(values["edge_index"])
    if "context" in values:
        inputs["context"] = np.ravel(values["context"])
    answers = {}
    for key in filter(_is_answer, values):
        scored = values.get(key.replace("y", "scored", 1))
        answers[_output(key)] = (
            values[key] if scored is None else np.where(scored, values[key], np.nan)
        )
    return Row(place, {key: x for key, x in inputs.items() if x is not None}, answers)


def _of_nx(place: str, graph: Any) -> Row:
    """Every attribute of a node or an edge is a column, in alphabetical order, or an answer."""
    index = {node: number for number, node in enumerate(graph)}
    edges = list((graph if graph.is_directed() else graph.to_directed(True)).edges(data=True))
    row = Row(place, {"nodes": np.ones(len(index), np.int8)})
    row.inputs["edges"] = np.array([(index[u], index[v]) for u, v, _ in edges], int).reshape(-1, 2)
    row.inputs["edge_features"] = np.zeros((len(edges), 0))
    if "context" in graph.graph:
        row.inputs["context"] = graph.graph["context"]
    row.answers.update({_output(key): x for key, x in graph.graph.items() if _is_answer(key)})
    parts = {
        "nodes": {f"node {node!r}": own for node, own in graph.nodes(data=True)},
        "edge_features": {f"edge {n}, {u!r} to {v!r},": x for n, (u, v, x) in enumerate(edges)},
    }
    for part, attributes in parts.items():
        owners, columns = list(attributes.values()), []
        same_keys([Row(f"in {place}, {name}", {}) for name in attributes], owners)
        for key in sorted(owners[0], key=str) if owners else ():
            values = [own[key] for own in owners]
            if _is_answer(key) and _output(key) not in row.answers:
                row.answers[_output(key)] = values
            else:
                columns.append(numbers(row, f"the attribute {key!r}", values))
        if columns:
            row.inputs[part] = np.column_stack(columns)
    return row


def _is_answer(key: object) -> bool:
    return isinstance(key, str) and key.partition("_")[0] == "y"


def _output(key: str) -> str:
    return key[2:] or UNNAMED
