"""Handing tensors to the kernels."""

from typing import Any

import torch
from torch import Tensor

from reasoning_bench.nn.ops.simd import LANES


def as_arrays(*tensors: Tensor) -> tuple[Any, ...]:
    return tuple(tensor.contiguous().numpy(force=True) for tensor in tensors)


def zeros_like(*tensors: Tensor) -> list[Tensor]:
    return [tensor.new_zeros(tensor.shape) for tensor in tensors]


def padded_to_lanes(x: Tensor) -> Tensor:
    spare = -x.shape[-1] % LANES
    return (torch.nn.functional.pad(x, (0, spare)) if spare else x).contiguous()


def cut_to_width(x: Tensor, width: int) -> Tensor:
    return x if x.shape[-1] == width else x[..., :width]
