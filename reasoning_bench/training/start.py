"""Starting from the weights of a stored cell."""

from dataclasses import dataclass

import safetensors.torch
from torch import Tensor, nn

from reasoning_bench.contracts.hints import Hints
from reasoning_bench.contracts.problems import Problems
from reasoning_bench.data.encoding import Encoding
from reasoning_bench.store.record import Training
from reasoning_bench.store.spec import Start
from reasoning_bench.training.network import processor_of


@dataclass(frozen=True, eq=False)
class StoredWeights:
    """A stored cell's weights, as a new cell is to take them."""

    start: Start
    training: Training
    weights: bytes
    is_same_task: bool
    has_seen_task: bool  # whether it was trained on this task, if only in a mixture


def encoding_to_use(
    stored: StoredWeights, fitted: Encoding, train: Problems, hints: Hints
) -> Encoding:
    """On its own task, keep the encoding to which the weights are used, if it covers the data."""
    own = Encoding.from_json(stored.training.encoding)
    has_same_form = own.kinds == fitted.kinds and own.column_names() == fitted.column_names()
    if stored.is_same_task and has_same_form and not own.unseen(train, hints):
        return own
    return fitted


def start_from(stored: StoredWeights, model: nn.Module) -> str:
    """Load all the weights on their own task, and on another those of the processor.

    Returns:
        A note of what was loaded.
    """
    saved = safetensors.torch.load(stored.weights)
    saved = _with_present_names(saved, model)
    own = model.state_dict()
    fitting = [name for name in own if name in saved and saved[name].shape == own[name].shape]
    source = stored.start.source

    if stored.is_same_task and len(fitting) == len(own):
        loaded = fitting
        note = f"It starts from all the weights of {source}."
    else:
        wanted = processor_of(model).state_dict(prefix="processor.")
        loaded = [name for name in wanted if name in fitting]
        unfit = ", ".join(name for name in wanted if name not in fitting)
        if not loaded:
            raise ValueError(f"no weight of the processor of {source} has the size it needs here")
        note = f"It starts from the processor of {source}, with a new encoder and decoder."
        if unfit:
            note += f" These weights do not fit, and are new too: {unfit}."
        if stored.has_seen_task:
            note += " That processor was trained on this task too."
    model.load_state_dict({name: saved[name] for name in loaded}, strict=False)

    if stored.start.frozen == "nothing":
        return note
    for name, parameter in processor_of(model).named_parameters(prefix="processor"):
        if name in loaded:
            parameter.requires_grad_(False)
    return f"{note} What its processor was given is frozen."


def _with_present_names(saved: dict[str, Tensor], model: nn.Module) -> dict[str, Tensor]:
    """Let a model rename weights that an earlier version stored, as it does when it loads them."""
    for hook in model._load_state_dict_pre_hooks.values():
        hook(saved, "", {}, False, [], [], [])
    return saved
