"""Starting from the weights of a stored cell."""

from dataclasses import dataclass

import safetensors.torch
from torch import Tensor, nn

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
    changes: str = ""  # the values in which the new architecture differs from the stored one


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
        if unfit and stored.changes:
            raise ValueError(f"with {stored.changes}, the weights of {source} do not fit {unfit}")
        if not loaded:
            raise ValueError(f"no weight of the processor of {source} fits this task")
        note = f"It starts from the processor of {source}, with a new encoder and decoder."
        if unfit:
            note += f" These weights depend on the task, and are new too: {unfit}."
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
