"""A stored cell as a model that answers raw problems."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pydantic
import torch
from numpy.typing import ArrayLike

from reasoning_bench.contracts.answers import Array
from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.problems import Problems
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.data.labelled import checked_problems
from reasoning_bench.errors import InputError, blamed_on
from reasoning_bench.plugins.configured import choose
from reasoning_bench.plugins.registry import Registry
from reasoning_bench.specs.syntax import Spec
from reasoning_bench.store.folder import Folder, read_record
from reasoning_bench.training.device_split import DeviceSplit
from reasoning_bench.training.evaluate import predict
from reasoning_bench.training.perform import restore


class Predictor:
    """A trained network, `module`, with the encoding of its training set."""

    def __init__(self, module: torch.nn.Module, encoding: Encoding, hints: Hints) -> None:
        self.module, self._encoding, self._hints = module, encoding, hints

    def predict(self, problems: Problems | ArrayLike) -> Array:
        """Classes or numbers for raw problems, or for an array [problems, objects, features]."""
        raw = checked_problems(problems if isinstance(problems, Problems) else Problems(problems))
        if not len(raw):
            raise InputError("there are no problems to predict")
        device = next(self.module.parameters()).device
        data = DeviceSplit(self._encoding.inputs(raw, self._hints), None, device)
        return predict(self.module, data, self._encoding)[0]


def load_model(cell: str | Path | Mapping[str, Any], plugins: Iterable[object] = ()) -> Predictor:
    """Load one of `Results.cells`, or a cell's JSON file.

    A task or architecture that is not installed needs its file or class among `plugins`.
    """
    path = Path(cell["path"] if isinstance(cell, Mapping) else cell).with_suffix(".json")
    try:
        record = read_record(path, path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except pydantic.ValidationError as error:
        raise InputError(f"{path} is not a whole cell: {error.errors()[0]['msg']}") from None
    if record.shape is None or record.encoding is None:
        raise InputError(f"{path} has no model; the cell is {record.status}: {record.reason}")
    weights = Folder(path.parent).weights(record, path.with_suffix(".safetensors"))
    if weights is None:
        raise InputError(f"{path.with_suffix('.safetensors')} is missing or damaged")
    registry = Registry(plugins)
    task = choose(registry.tasks, Spec(record.task_name, record.task_parameters))
    spec = Spec(record.architecture_name, record.architecture_parameters)
    architecture = choose(registry.architectures, spec)
    with blamed_on(f"the weights in {path.parent} do not load into {spec.name!r} as it is now"):
        module = restore(architecture.plugin, record.shape, weights)
    return Predictor(module, Encoding.from_json(record.encoding), task.plugin.hints())
