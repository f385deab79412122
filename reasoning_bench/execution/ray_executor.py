"""The Ray executor. A Ray task starts an ordinary worker on its node and relays what it says.

A job carries its data and its plugins, and its results come back as messages, so nodes need
reasoning-bench installed but no shared disk.
"""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from reasoning_bench.errors import InputError, describe
from reasoning_bench.execution.local import Worker
from reasoning_bench.training.jobs import Job, TrainingJob
from reasoning_bench.training.messages import Checkpoint, Failed, Message, Notice, Outcome

ATTEMPTS = 4
MOST_SLOTS = 512


def _on_node(job: Job, device: str, timeout: float | None) -> Iterator[Message]:
    worker = Worker(device, job.recipe.threads, timeout)
    try:
        yield from worker.run(job)
    finally:
        worker.close()


class RayExecutor:
    starts_quickly = False

    def __init__(
        self, address: str, device: str, workers: int | None, threads: int, timeout: float | None
    ) -> None:
        self._owned = False
        self._ray = ray = self._connect(address)
        resources = ray.cluster_resources()
        cpus, gpus = int(resources.get("CPU", 0)), int(resources.get("GPU", 0))
        device = device.strip().lower()
        on_gpu = device == "cuda" or (device == "auto" and gpus > 0)
        problem = None
        if device not in ("auto", "cpu", "cuda"):
            problem = f"Ray picks the cards, so --device must be auto, cpu or cuda, not {device!r}"
        elif on_gpu and not gpus:
            problem = "device 'cuda' is not available: the Ray cluster has no GPU"
        elif all(
            node["Resources"].get("CPU", 0) < threads for node in ray.nodes() if node["Alive"]
        ):
            problem = f"no node of the Ray cluster has the {threads} CPUs that a cell needs"
        if problem:
            self._disconnect()
            raise InputError(problem)
        room = min(cpus // threads, gpus if on_gpu else cpus)
        self.slots = [self] * min(workers or room, MOST_SLOTS)
        self.description = f"Ray ({cpus} CPUs, {gpus} GPUs)"
        self._arguments = "cuda:0" if on_gpu else "cpu", timeout
        # Ray's own retry would start a cell over, where ours goes on from the last checkpoint.
        request = {"num_cpus": threads, "num_gpus": int(on_gpu), "max_retries": 0}
        self._remote = ray.remote(**request)(_on_node)
        self._running: set[Any] = set()
        self._closed = False

    def run(self, job: Job) -> Iterator[Message]:
        ray, reason = self._ray, ""
        for _ in range(ATTEMPTS):
            if self._closed:
                break
            stream = self._remote.remote(job, *self._arguments)
            self._running.add(stream)
            try:
                for reference in stream:
                    message = ray.get(reference)
                    if isinstance(message, Checkpoint) and isinstance(job, TrainingJob):
                        job = replace(job, checkpoint=message.state)
                    yield message
                    if isinstance(message, Outcome):
                        return
            except ray.exceptions.RayError as error:
                reason = f"{type(error).__name__}: {str(error).strip().splitlines()[-1]}"
                yield Notice(f"lost its Ray node or worker ({type(error).__name__})")
            finally:
                self._running.discard(stream)
        yield Failed(f"Ray lost it {ATTEMPTS} times: {reason}", crashed=True)

    def close(self) -> None:
        self._closed = True
        for stream in list(self._running):
            with suppress(Exception):
                self._ray.cancel(stream, force=True)
        self._disconnect()

    def _connect(self, address: str) -> Any:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        options: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if address == "local":  # a cluster of one, which no other machine should reach
            os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
            options |= {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
        if address.startswith("ray://"):
            raise InputError(
                "Ray Client cannot stream results; run on a node, with --ray HOST:PORT"
            )
        try:
            import ray
        except ImportError:
            raise InputError(
                '--ray needs Ray. Install it with `pip install ray`, or `pip install ".[ray]"` in '
                "a checkout of reasoning-bench."
            ) from None
        if not ray.is_initialized():
            _check_reachable(address)
            try:
                ray.init(address=address, **options)
            except Exception as error:
                raise InputError(f"cannot reach Ray at {address!r}: {describe(error)}") from None
            self._owned = True
        return ray

    def _disconnect(self) -> None:
        if self._owned:
            self._ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    if address in ("local", "auto"):
        return
    host, _, port = address.rpartition(":")
    if not (host and port.isdigit()):
        raise InputError(f"--ray takes HOST:PORT, auto or local, not {address!r}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot reach Ray at {address!r}: {error}") from None
