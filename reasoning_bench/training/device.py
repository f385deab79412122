"""Choosing devices, and the settings of torch that go with one."""

import logging
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import torch
from torch import Tensor

from reasoning_bench.contracts.recipe import Recipe
from reasoning_bench.errors import InputError, unknown

logger = logging.getLogger(__name__)

FITTING_TORCH = "https://pytorch.org/get-started names the build of torch for each card and driver."


def resolve(wanted: str) -> list[str]:
    """List the devices that `--device` stands for. An absent one is an error, never a fallback."""
    if wanted == "cpu":
        return ["cpu"]
    if not re.fullmatch(r"auto|mps|cuda(:\d+)?", wanted):
        raise unknown("device", wanted, ["auto", "cpu", "cuda", "cuda:N", "mps"])
    cards = []
    if torch.cuda.is_available():
        cards = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = ["cpu", *cards]
    if torch.backends.mps.is_available():
        available.append("mps")

    if cards and wanted in ("auto", "cuda"):
        return cards
    if wanted in available:
        return [wanted]
    advice = "" if cards or wanted == "mps" else _about_an_unusable_card()
    if wanted == "auto":
        if advice:
            logger.warning("%s", advice)
        return ["cpu"]
    raise InputError(
        f"device {wanted!r} is not available: torch {torch.__version__} finds only "
        f"{', '.join(available)}. Use one of those, or --device auto. {advice}".strip()
    )


def _about_an_unusable_card() -> str:
    """Write a sentence if the driver lists a card that the user has not hidden."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if is_hidden or not shutil.which("nvidia-smi"):
        return ""
    listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    card = re.match(r"GPU \d+: ([^(\n]*\w)", listed.stdout)
    if card is None:
        return ""
    torch_version = torch.__version__
    return f"There is a card, {card[1]}, but torch {torch_version} cannot use it. {FITTING_TORCH}"


def prepare(name: str, recipe: Recipe) -> torch.device:
    """Set this process up to train one cell."""
    device = torch.device(name)
    torch.set_num_threads(recipe.threads)
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cuda.matmul.allow_tf32 = recipe.tf32
        torch.backends.cudnn.allow_tf32 = recipe.tf32
    # Adam's moments for a dead unit decay into denormals, which are a hundred times slower.
    torch.set_flush_denormal(True)
    return device


def try_device(device: torch.device) -> None:
    """Run one operation. Torch calls a card available even if it has no kernels for it."""
    torch.ones(2, device=device).sum().item()


def hardware(device: torch.device) -> str:
    """Name the card or the processor."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    name = platform.processor() or platform.machine()
    info = Path("/proc/cpuinfo")
    if info.exists():
        model = re.search(r"model name\s*: (.*)", info.read_text())
        if model:
            name = model[1]
    return f"{name} ({torch.backends.cpu.get_cpu_capability()})"


def random_state(device: torch.device) -> Tensor:
    """Get the state of the generator from which a model on this device draws."""
    if device.type == "cpu":
        return torch.get_rng_state()
    return torch.as_tensor(torch.get_device_module(device).get_rng_state(device))


def set_random_state(device: torch.device, state: Tensor) -> None:
    """Put back what `random_state` gave."""
    if device.type == "cpu":
        torch.set_rng_state(state)
    else:
        torch.get_device_module(device).set_rng_state(state, device)
