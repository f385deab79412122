"""A stored cell as a model that answers raw problems."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.problems import Problem, Problems
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.graphs import are_graphs, converted, is_graph
from reasoning_bench.data.graphs.graph import Graph
from reasoning_bench.data.graphs.inputs import Input, default_inputs, rows_of, standard_inputs
from reasoning_bench.data.graphs.labels import in_own_terms
from reasoning_bench.data.graphs.readings import (
    AS_IN_TRAINING,
    Reading,
    inputs_like,
    readings_of,
    warn_of_new_attributes,
)
from reasoning_bench.data.labelled import as_given
from reasoning_bench.data.rows import Row, problems_of, without_torch
from reasoning_bench.data.validation import checked_problems
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.planning.stored_network import StoredNetwork
from reasoning_bench.plugins.configured import ConfiguredPlugin, choose
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.specs.parameters import values_of
from reasoning_bench.specs.syntax import Spec, normal_name
from reasoning_bench.store.paths import absolute_paths
from reasoning_bench.store.record import Record
from reasoning_bench.training.behaviour import has_changed
from reasoning_bench.training.evaluate import Evaluator
from reasoning_bench.training.network import device_of
from reasoning_bench.training.stored_model import StoredModel
from reasoning_bench.training.traces import TaskTraces

logger = logging.getLogger(__name__)


class Predictor:
    """A trained network with the encoding of its training set. `rb.load_model` returns one.

    Args:
        stored: The cell's weights, architecture and encoding.
        readings: For a task of graphs, the attributes from which its columns came.

    Attributes:
        module: The torch network, in evaluation mode. Move it to a device to predict there.
    """

    def __init__(self, stored: StoredModel, readings: Sequence[Reading] = ()) -> None:
        self._readings = readings
        self._stored = stored
        self.module = stored.network(stored.shape, torch.device("cpu"))
        # Memory is measured on a copy, so that hooks on `module` see only the real batches.
        self._spare = stored.network(stored.shape, torch.device("cpu"))

    def predict(self, problems: Any, probabilities: bool = False) -> Any:
        """Answer raw problems.

        Args:
            problems: `rb.Problems`, an array [problems, objects, features], or one or several
                `rb.Problem`, PyG graphs or NetworkX graphs.
            probabilities: Whether to give a class or a pointer as a last axis of probabilities,
                and a mask as the probability of yes.

        Returns:
            A padded array [problems, ...], or a mapping of those where the task's outputs have
            names. The answers to a NetworkX graph follow `graph.nodes` and
            `graph.to_directed().edges`, and a pointer is the label of a node.
        """
        if is_graph(problems) or isinstance(problems, Problem):
            problems = [problems]
        graphs = []
        if not isinstance(problems, Problems) and are_graphs(problems):
            graphs = converted(problems)
            problems = self._problems_of(graphs)
        raw = checked_problems(_as_problems(problems))
        if not len(raw):
            raise InputError("there are no problems to predict")
        encoding = self._stored.encoding
        hints = self._stored.hints
        device = device_of(self.module)
        traces = TaskTraces(self._stored.task, self._stored.tracing, device)
        spare = self._spare.to(device)
        evaluator = Evaluator(raw, encoding, hints, spare, device, traces.in_testing)
        for note in encoding.unseen(raw, hints):
            logger.warning("%s", note)
        answers, _ = evaluator.evaluate(self.module, probabilities)
        outputs = {}
        for name, kind in encoding.kinds.items():
            outputs[name] = in_own_terms(graphs, answers[name], kind, probabilities)
        return as_given(outputs)

    def program(self) -> str:
        """Write the network as Python that runs without torch.

        Returns:
            Source that defines `solve(problem)` for one raw `rb.Problem`, and needs only NumPy and
            SciPy. Its answer has the form of a task's own `solve`.

        Raises:
            Unsupported: If the architecture has no such form.
        """
        return self._stored.architecture.write_program(self.module)

    def _repr_html_(self) -> str:
        from reasoning_bench.reporting.notebook import model_html  # it imports matplotlib

        stored = self._stored
        count = sum(parameter.numel() for parameter in self.module.parameters())
        facts = {"parameters": f"{count:,}", **values_of(stored.architecture)}
        title = f"{stored.architecture.name}, trained on {stored.task.name}"
        return model_html(title, facts, stored.explanation())

    def _problems_of(self, graphs: Sequence[Graph]) -> Problems:
        """Read graphs as those of training were read, as far as that is known."""
        if self._readings:
            inputs = inputs_like(self._readings, graphs)
        else:
            inputs = default_inputs(graphs)
            if graphs[0].numbering is None and not self._can_encode(graphs, inputs):
                inputs = standard_inputs(graphs)
        problems = problems_of(rows_of(graphs, inputs, AS_IN_TRAINING))
        warn_of_new_attributes(graphs, inputs, self._readings)
        return problems

    def _can_encode(self, graphs: Sequence[Graph], inputs: Sequence[Input]) -> bool:
        """Tell whether these inputs make as many columns as the model was trained on."""
        example = max(graphs, key=lambda graph: graph.edge_count)
        try:
            self._stored.encoding.inputs(
                problems_of(rows_of([example], inputs)), self._stored.hints
            )
        except InputError:
            return False
        return True


def load_model(
    cell: str | Path | Mapping[str, Any], plugins: Iterable[object] = (), *, task: str | None = None
) -> Predictor:
    """Load a trained network from a results folder, or one that comes with the package.

    Args:
        cell: One of `Results.cells`, the path of a cell's JSON file, or the name of a trained
            network.
        plugins: The files or classes of its task and its architecture, if they are not installed.
        task: The name of the task to answer, if the network was trained on several.

    Returns:
        A model with `predict(problems)` and its torch `module`.

    Example:
        >>> results = rb.run("subset-sum", "nes", preset="smoke", quiet=True)
        >>> model = rb.load_model(results.cells[1])
        >>> model.predict([[[3], [-1], [-2], [8], [5], [7]]]).shape
        (1,)
    """
    registry = Registry(plugins)
    network = StoredNetwork(cell, registry)
    record = _cell_asked_for(network, task)
    assert record.training is not None
    weights = network.folder.required_weights(record)
    parameters = absolute_paths(record.spec.task.parameters, network.folder.root)
    own_task = choose(registry.tasks, Spec(record.spec.task.name, parameters)).plugin
    architecture = network.architecture
    place = record.path.parent
    with blamed_on(f"the weights in {place} do not load into {architecture.name!r} as it is now"):
        stored = StoredModel(own_task, architecture.plugin, record.training, weights)
        predictor = Predictor(stored, readings_of(own_task))
        warn_if_changed(architecture, record)
    return predictor


def _cell_asked_for(network: StoredNetwork, task: str | None) -> Record:
    if task is None and len(network.records) == 1:
        return network.records[0]
    records = network.cells_of(normal_name(str(task)))
    if not records:
        known = ", ".join(sorted(record.spec.task.name for record in network.records))
        raise InputError(f"give as `task` one of those on which it was trained: {known}")
    return records[0]


def warn_if_changed(architecture: ConfiguredPlugin[Architecture], record: Record) -> None:
    """Warn if a user's architecture is no longer the one that a cell was trained with."""
    user_code = record.spec.architecture.user_code
    if user_code is None or record.training is None:
        return
    changed = user_code.source != architecture.code
    if not changed and user_code.behaviour is not None:
        kinds = Encoding.from_json(record.training.encoding).kinds
        changed = has_changed(architecture.plugin, user_code.behaviour, kinds)
    if changed:
        logger.warning(
            "The code of %s has changed since %s was trained, so its predictions may not be "
            "those that were scored.",
            architecture.name,
            record.path,
        )


def _as_problems(given: Any) -> Problems:
    if isinstance(given, Problems):
        return given
    entries = given if isinstance(given, list | tuple) else ()
    if not any(isinstance(entry, Problem) for entry in entries):
        return Problems(without_torch(given))
    rows = []
    for index, problem in enumerate(entries):
        if not isinstance(problem, Problem):
            raise InputError(f"problem {index} is a {type(problem).__name__}, not an rb.Problem")
        inputs = {name: array for name, array in vars(problem).items() if array is not None}
        rows.append(Row(f"problem {index}", inputs))
    return problems_of(rows)
