"""Graphs that are handed in as a task. They are saved, so that their cells can be inspected."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reasoning_bench.contracts.problems import arrays_of
from reasoning_bench.data.data_file import DataFile
from reasoning_bench.data.graphs import are_graphs, is_graph, rows_of
from reasoning_bench.data.npz import as_npz
from reasoning_bench.errors import InputError
from reasoning_bench.files import write_atomically
from reasoning_bench.specs.parameters import digest
from reasoning_bench.specs.syntax import Spec, normal_keys, write


def as_task(given: Any, out: Path) -> Any:
    """Graphs, or a mapping of splits to graphs and of parameters to values, become a spec."""
    if is_graph(given):
        raise InputError("a task needs a list or a data set of graphs, and this is one graph")
    whole = {"": given} if are_graphs(given) else given if isinstance(given, Mapping) else {}
    splits = {str(name): x for name, x in whole.items() if are_graphs(x)}
    if not splits:
        return given
    rows = [row for name, x in splits.items() for row in rows_of(x, f"{name} graph".strip())]
    if not rows[0].answers:
        raise InputError("the graphs have no answers; give them as y, or as y_NAME for several")
    data = DataFile.of_rows(rows)
    if "" not in splits:
        data = replace(data, split=np.repeat(list(splits), list(map(len, splits.values()))))
    arrays = *arrays_of(data.problems).items(), *data.outputs.items()
    hashes = [(key, hashlib.sha256(np.ma.array(x).tobytes()).hexdigest()) for key, x in arrays]
    name = f"graphs-{digest(hashes, [(key, len(x)) for key, x in splits.items()])[:8]}"
    write_atomically(path := (out / "data" / f"{name}.npz").absolute(), as_npz(data))
    values = normal_keys(((k, x) for k, x in whole.items() if k not in splits), "the task")
    return Spec("file", values | {"path": str(path)}, write(name, values))
