"""Between the probes of dm-clrs, and problems, kinds and answers as they are here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

import numpy as np

import reasoning_bench as rb

from ._arrays import Numbers

PER: dict[str, Literal["node", "pair", "problem"]] = {
    "node": "node",
    "edge": "pair",
    "graph": "problem",
}
MASKED = -1  # in a mask or a one-hot row of dm-clrs, an entry that is not scored
TOLERANCE = 0.05  # for its scalars, most of which lie from 0 to 1


def library() -> Any:
    """Import dm-clrs, which takes seconds and which nothing else needs."""
    try:
        return import_module("clrs")
    except ImportError as error:
        raise rb.InputError(
            f"it needs the library dm-clrs, which cannot be imported ({error}). Install this "
            'package with its extra `clrs`, as in: pip install ".[clrs]"'
        ) from None


@dataclass(frozen=True)
class Probe:
    """An input, an output or a hint of an algorithm, as dm-clrs specifies it."""

    name: str
    stage: str
    location: str
    type: str
    last_axis: int  # the length of that axis in an example, which counts any categories

    def kind(self) -> rb.Answer:
        """Give the kind of answer that holds an output or a hint."""
        per = PER[self.location]
        if self.type == "scalar":
            return rb.Number(TOLERANCE, per=per)
        if self.type == "mask":
            return rb.Mask(per=per)
        if self.type == "categorical":
            return rb.Classes(self.last_axis, per=per)
        if self.type == "mask_one":  # a mask that is true for one node
            return rb.Pointer()
        return rb.Pointer(per=per)

    def in_our_form(self, data: Numbers) -> Numbers:
        """Turn one-hot rows into indices, and mask what dm-clrs does not score."""
        if self.type == "mask":
            return np.ma.masked_equal(data, MASKED)
        if self.type in ("categorical", "mask_one"):
            return np.ma.array(data.argmax(axis=-1), mask=data.min(axis=-1) == MASKED)
        return data

    def column(self) -> rb.Column:
        """Describe the column that holds an input."""
        return rb.Column(self.name, "one-hot" if self.type == "categorical" else "raw")


def problem_of(inputs: Mapping[str, Numbers], probes: Sequence[Probe]) -> rb.Problem:
    """Make a problem of dm-clrs's inputs. Each edge of `adj` has its entry of `A`."""
    columns = []
    context = []
    for probe in probes:
        values = inputs[probe.name]
        if probe.location == "node":
            columns.append(values.argmax(axis=-1) if probe.type == "categorical" else values)
        elif probe.location == "graph":
            context.append(values)
    problem = {"nodes": np.stack(columns, axis=-1).astype(float)}
    if context:
        problem["context"] = np.array(context, float)
    if "A" in inputs:
        is_edge = (inputs["adj"] != 0) | (inputs["A"] != 0)
        problem["edges"] = np.argwhere(is_edge)
        problem["edge_features"] = inputs["A"][is_edge][:, None].astype(float)
    return rb.Problem(**problem)


def arguments_of(algorithm: str, problem: rb.Problem, probes: Sequence[Probe]) -> list[object]:
    """Undo `problem_of`, as far as to give the arguments of the algorithm's function."""
    names = [probe.name for probe in probes if probe.location == "node"]
    # Copies, as the algorithms sort in place.
    columns = {name: problem.nodes[:, index].astype(float) for index, name in enumerate(names)}
    del columns["pos"]

    if problem.edges is not None and problem.edge_features is not None:
        matrix = np.zeros((len(problem.nodes), len(problem.nodes)))
        sources, targets = problem.edges.T
        matrix[sources, targets] = problem.edge_features[:, 0]
        if "s" in columns:
            return [matrix, int(columns["s"].argmax())]
        return [matrix]
    if "string" in columns:
        letters = columns["key"].astype(int)
        return [letters[columns["string"] == 0], letters[columns["string"] == 1]]
    if algorithm == "binary_search":
        assert problem.context is not None
        return [problem.context[0], columns["key"]]
    if algorithm == "optimal_bst":  # its input `p` ends in a zero, to be as long as `q`
        return [columns["p"][:-1], columns["q"]]
    if algorithm == "task_scheduling":
        return [columns["d"].astype(int), columns["w"]]
    return list(columns.values())
