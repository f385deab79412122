"""Replaying the training step as a CUDA graph, once it has been seen to match the eager step.

A small model's step is a hundred tiny kernels, and launching them takes longer than running them.
"""

from collections.abc import Callable

import numpy as np
import torch

from reasoning_bench.errors import describe
from reasoning_bench.training.device import random_state, set_random_state
from reasoning_bench.training.step import Step

Replay = Callable[[], None]
WARM_UP_STEPS = 3
TOLERANCE = 1e-2  # of the gradient's norm; TF32 and atomic additions differ by far less


class NotReplayable(Exception):
    """The step has to run eagerly, and can go on in this process."""


class CaptureFailed(Exception):
    """CUDA's allocator and generator may be left broken, so the cell needs another process."""


def record_cuda_graph(step: Step) -> Replay:
    """Capture the step. It runs several times on the way, so the caller must restore its state."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(WARM_UP_STEPS):
            step()
        # A host read that is found here is an ordinary error. Inside a capture it would also leave
        # the stream and the random generator in a broken state.
        mode = torch.cuda.get_sync_debug_mode()
        torch.cuda.set_sync_debug_mode("error")
        try:
            step()
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            raise NotReplayable(describe(error)) from error
        finally:
            torch.cuda.set_sync_debug_mode(mode)
            side.synchronize()
    graph = torch.cuda.CUDAGraph()
    try:
        with torch.cuda.graph(graph, stream=side):
            step()
    except Exception as error:
        raise CaptureFailed(describe(error)) from error
    return graph.replay


RECORDERS: dict[str, Callable[[Step], Replay]] = {"cuda": record_cuda_graph}  # by type of device


def captured(step: Step) -> Replay:
    """A replay of `step` that gives the same gradients, or else `NotReplayable`.

    Either way the model, the optimiser and the random state are left as they were.
    """
    device = step.data.device
    before, randomness, rows = step.snapshot(), random_state(device), step.rows.clone()

    def rewind() -> None:
        step.restore(before)
        step.rows.copy_(rows)
        set_random_state(device, randomness)

    def outcome(run: Replay) -> torch.Tensor:
        # Two batches that the recording never saw expose whatever it froze by mistake.
        rewind()
        gradients = []
        for shift in (1, 2):
            others = np.resize(np.roll(step.bucket.members, shift * (len(rows) + 1)), len(rows))
            step.rows.copy_(torch.from_numpy(others))
            run()
            gradients.append(step.gradient.clone())
            step.weights.copy_(before["weights"])
        return torch.cat([*gradients, (step.count - before["count"])[None]])

    try:
        eager = outcome(step)  # first, so that it never needs memory beside the graph's own
        replay = RECORDERS[device.type](step)
        replayed = outcome(replay)
    except CaptureFailed:
        raise
    except BaseException:
        rewind()
        raise
    rewind()
    if not (replayed - eager).norm() <= TOLERANCE * eager[:-1].norm():
        raise NotReplayable("its replay differs from the eager step")
    return replay
