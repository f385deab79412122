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
    """The devices that share the cells. One that is absent is an error, never a fallback."""
    wanted = wanted.strip().lower()
    if wanted == "cpu":
        return ["cpu"]
    if not re.fullmatch(r"auto|mps|cuda(:\d+)?", wanted):
        raise unknown("device", wanted, ["auto", "cpu", "cuda", "cuda:N", "mps"])
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    gpus = [f"cuda:{index}" for index in range(count)]
    apple = ["mps"] if torch.backends.mps.is_available() else []
    choices = {"auto": gpus or ["cpu"], "cuda": gpus, "mps": apple}
    unusable = "" if gpus or wanted == "mps" else _unusable_card()
    if unusable and wanted == "auto":
        logger.warning("%s", unusable.strip())
    if found := choices.get(wanted, [wanted] if wanted in gpus else []):
        return found
    raise InputError(
        f"device {wanted!r} is not available: torch {torch.__version__} finds only "
        f"{', '.join(['cpu', *gpus, *apple])}. Use one of those, or --device auto.{unusable}"
    )


def _unusable_card() -> str:
    """A sentence if the driver lists a card, which the user has not hidden."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not shutil.which("nvidia-smi"):
        return ""
    listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    card = re.match(r"GPU \d+: ([^(\n]*\w)", listed.stdout)
    return (
        f" There is a card, {card[1]}, but torch {torch.__version__} cannot use it. {FITTING_TORCH}"
        if card
        else ""
    )


def prepare(name: str, recipe: Recipe) -> torch.device:
    """Set this process up to train one cell."""
    device = torch.device(name)
    torch.set_num_threads(recipe.threads)
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = recipe.tf32
    # Adam's moments for a dead unit decay into denormals, which are a hundred times slower.
    torch.set_flush_denormal(True)
    return device


def hardware(device: torch.device) -> str:
    """The name of the card or processor."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    name = model[1] if model else platform.processor() or platform.machine()
    return f"{name} ({torch.backends.cpu.get_cpu_capability()})"


def random_state(device: torch.device) -> Tensor:
    """The state of the generator from which a model on this device draws."""
    if device.type == "cpu":
        return torch.get_rng_state()
    return torch.as_tensor(torch.get_device_module(device).get_rng_state(device))


def set_random_state(device: torch.device, state: Tensor) -> None:
    if device.type == "cpu":
        torch.set_rng_state(state)
    else:
        torch.get_device_module(device).set_rng_state(state, device)
