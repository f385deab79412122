"""Replaying the training step as a CUDA graph, once it has been seen to match the eager step.

A small model's step is a hundred tiny kernels, and launching them takes longer than running them.
"""

import logging
from collections.abc import Callable

import torch

from reasoning_bench.errors import describe
from reasoning_bench.training.device import random_state, set_random_state
from reasoning_bench.training.step import Step

logger = logging.getLogger(__name__)

Replay = Callable[[], None]
WARM_UP_STEPS = 3
TOLERANCE = 1e-2  # of the gradient's norm; TF32 and atomic additions differ by far less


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
        finally:
            torch.cuda.set_sync_debug_mode(mode)
            side.synchronize()
    graph = torch.cuda.CUDAGraph()
    # The outer context puts the stream back even if the capture fails as it ends.
    with torch.cuda.stream(side), torch.cuda.graph(graph, stream=side):
        step()
    return graph.replay


def captured(step: Step, record: Callable[[Step], Replay] = record_cuda_graph) -> Replay:
    """A replay of `step` if it can be recorded and gives the same gradients, else `step` itself.

    Either way the model, the optimiser and the random state are left as they were.
    """
    device = step.data.device
    before, randomness, rows = step.snapshot(), random_state(device), step.rows.clone()

    def rewind() -> None:
        step.restore(before)
        set_random_state(device, randomness)

    def outcome(run: Replay) -> torch.Tensor:
        # Two batches that the recording never saw expose whatever it froze by mistake.
        rewind()
        gradients = []
        for shift in (1, 2):
            step.rows.copy_((rows + shift * len(rows) + shift) % len(step.data))
            run()
            gradients.append(step.gradient.clone())
            step.weights.copy_(before["weights"])
        return torch.cat([*gradients, (step.count - before["count"])[None]])

    try:
        eager = outcome(step)  # first, so that it never needs memory beside the graph's own
        step.rows.copy_(rows)
        replay = record(step)
        replayed = outcome(replay)
        if not (replayed - eager).norm() <= TOLERANCE * eager[:-1].norm():
            raise RuntimeError("its replay differs from the eager step")
    except torch.OutOfMemoryError:
        raise
    except Exception as error:
        logger.warning("The step is not captured, and runs eagerly: %s", describe(error))
        return step
    finally:
        rewind()
        step.rows.copy_(rows)
    return replay
