"""A stored cell as a model that answers raw problems."""

import logging
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch
from numpy.typing import ArrayLike

from reasoning_bench.contracts.answers import Kinds
from reasoning_bench.contracts.architecture import Architecture
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.problems import Problems
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.graphs import are_graphs, is_graph, rows_of
from reasoning_bench.data.labelled import as_given
from reasoning_bench.data.rows import problems_of
from reasoning_bench.data.validation import checked_problems
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.plugins.configured import ConfiguredPlugin, choose
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.specs.syntax import Spec
from reasoning_bench.store.folder import Damaged, Folder, read_record
from reasoning_bench.store.record import Record
from reasoning_bench.training.behaviour import observe
from reasoning_bench.training.device_split import DeviceSplit
from reasoning_bench.training.evaluate import batch_sizes, device_of, predict
from reasoning_bench.training.network import restore, shape_from_json

logger = logging.getLogger(__name__)


class Predictor:
    """A trained network, `module`, with the encoding of its training set."""

    def __init__(
        self, load: Callable[[], torch.nn.Module], encoding: Encoding, hints: Hints
    ) -> None:
        self.module, self._spare, self._encoding, self._hints = load(), load(), encoding, hints

    def predict(self, problems: Problems | ArrayLike, probabilities: bool = False) -> Any:
        """Answers to raw problems, to graphs, or to an array [problems, objects, features].

        They are one array, or a mapping where the task's outputs have names. With `probabilities`,
        a class or a pointer has a last axis of chances, and a mask is the chance of yes.
        """
        if is_graph(problems) or are_graphs(problems):
            problems = problems_of(rows_of([problems] if is_graph(problems) else problems))
        raw = checked_problems(problems if isinstance(problems, Problems) else Problems(problems))
        if not len(raw):
            raise InputError("there are no problems to predict")
        encoding, device = self._encoding, device_of(self.module)
        data = DeviceSplit(encoding.kinds, device, encoding.inputs(raw, self._hints))
        for note in encoding.unseen(raw, self._hints):
            logger.warning("%s", note)
        sizes = batch_sizes(self._spare.to(device), data)
        predicted, _ = predict(self.module, data, sizes, probabilities)
        return as_given(encoding.decode(predicted))


def load_model(cell: str | Path | Mapping[str, Any], plugins: Iterable[object] = ()) -> Predictor:
    """Load one of `Results.cells`, or a cell's JSON file.

    A task or architecture that is not installed needs its file or class among `plugins`.
    """
    path = (
        Path(cell["path"] if isinstance(cell, Mapping) else cell).expanduser().with_suffix(".json")
    )
    try:
        record = read_record(path, path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except Damaged as error:
        raise InputError(f"{path} is not a whole cell: {error}") from None
    if record.elsewhere:
        raise InputError(f"{path} has no model, as its predictions were made elsewhere")
    if record.shape is None or record.encoding is None:
        raise InputError(f"{path} has no model; the cell is {record.status}: {record.reason}")
    weights = Folder(path.parent).weights(record, path.with_suffix(".safetensors"))
    if weights is None:
        raise InputError(f"{path.with_suffix('.safetensors')} is missing or damaged")
    registry = Registry(plugins)
    task = choose(registry.tasks, Spec(record.task_name, record.task_parameters))
    spec = Spec(record.architecture_name, record.architecture_parameters)
    architecture = choose(registry.architectures, spec)
    encoding = Encoding.from_json(record.encoding)
    shape = shape_from_json(record.shape, encoding.kinds)
    with blamed_on(f"the weights in {path.parent} do not load into {spec.name!r} as it is now"):
        load = partial(restore, architecture.plugin, shape, weights)
        predictor = Predictor(load, encoding, task.plugin.hints())
        warn_if_changed(architecture, record, path)
    return predictor


def warn_if_changed(
    architecture: ConfiguredPlugin[Architecture], record: Record, path: Path
) -> None:
    assert record.encoding
    if _has_changed(architecture, record, Encoding.from_json(record.encoding).kinds):
        logger.warning(
            "The code of %s has changed since %s was trained, so its predictions may not be "
            "those that were scored.",
            architecture.name,
            path,
        )


def _has_changed(
    architecture: ConfiguredPlugin[Architecture], record: Record, kinds: Kinds
) -> bool:
    if record.code not in (None, architecture.code):
        return True
    if (before := record.behaviour) is None:
        return False
    with torch.enable_grad():
        return not before.matches(
            observe(architecture.plugin, shape_from_json(before.shape, kinds))
        )
