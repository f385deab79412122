"""The Ray executor. A Ray task starts an ordinary worker on its node and relays what it says.

A job carries its data and its plugins, and its results come back as messages, so nodes need
reasoning-bench installed but no shared disk.
"""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import TypeVar

from reasoning_bench.errors import InputError, describe
from reasoning_bench.execution.jobs import Job, Outcome
from reasoning_bench.execution.local import Worker
from reasoning_bench.training.updates import Report, Update

logger = logging.getLogger(__name__)

T = TypeVar("T")
ATTEMPTS = 4
MOST_SLOTS = 512


def _on_node(job: Job[T], device: str, timeout: float | None) -> Iterator[Update | Outcome[T]]:
    worker = Worker(device, job.recipe.threads, timeout)
    try:
        yield from worker.messages(job)
    finally:
        worker.close()


class RayExecutor:
    """A connection to a Ray cluster. It is each of its own slots, as Ray places the jobs."""

    starts_quickly = False

    def __init__(
        self, address: str, device: str, workers: int | None, threads: int, timeout: float | None
    ) -> None:
        self._ray = _import_ray(address)
        self._owns_connection = not self._ray.is_initialized()
        if self._owns_connection:
            _connect(self._ray, address)
        resources = self._ray.cluster_resources()
        cpus = int(resources.get("CPU", 0))
        gpus = int(resources.get("GPU", 0))
        problem = self._why_unfit(
            device, gpus, threads, may_grow=bool(workers) and address != "local"
        )
        if problem:
            self._disconnect()
            raise InputError(problem)

        on_gpu = device == "cuda" or (device == "auto" and gpus > 0)
        room = cpus // threads
        if on_gpu:
            room = min(room, gpus)
        self.slots = [self] * min(workers or room, MOST_SLOTS)
        self.description = f"Ray ({cpus} CPUs, {gpus} GPUs)"
        self._device = "cuda:0" if on_gpu else "cpu"
        self._timeout = timeout
        # Ray's own retry would start a cell over, where ours goes on from the last checkpoint.
        remote = self._ray.remote(num_cpus=threads, num_gpus=int(on_gpu), max_retries=0)
        self._on_node = remote(_on_node)
        self._streams: set[object] = set()  # of the jobs that are running
        self._is_closed = False

    def run(self, job: Job[T], report: Report) -> Outcome[T]:
        """Run a job on some node, and again from its last checkpoint if that node is lost."""
        reason = ""
        for _ in range(ATTEMPTS):
            if self._is_closed:
                break
            stream = self._on_node.remote(job, self._device, self._timeout)
            self._streams.add(stream)
            try:
                for reference in stream:
                    message: Update | Outcome[T] = self._ray.get(reference)
                    if isinstance(message, Outcome):
                        return message
                    if message.checkpoint is not None:
                        job = job.resumed(message.checkpoint)
                    report(message)
            except self._ray.exceptions.RayError as error:
                last_line = str(error).strip().splitlines()[-1]
                reason = f"{type(error).__name__}: {last_line}"
                report(Update(notice=f"lost its Ray node or worker ({type(error).__name__})"))
            finally:
                self._streams.discard(stream)
        return Outcome("failed", reason=f"Ray lost it {ATTEMPTS} times: {reason}", crashed=True)

    def close(self) -> None:
        """Cancel the running jobs, and disconnect."""
        self._is_closed = True
        for stream in list(self._streams):
            with suppress(Exception):
                self._ray.cancel(stream, force=True)
        self._disconnect()

    def _why_unfit(self, device: str, gpus: int, threads: int, may_grow: bool) -> str | None:
        """Say why the cluster cannot run the cells, if it cannot."""
        if device not in ("auto", "cpu", "cuda"):
            return f"Ray picks the cards, so --device must be auto, cpu or cuda, not {device!r}"
        nodes = [node for node in self._ray.nodes() if node["Alive"]]
        if device == "cuda" and not gpus:
            lack = "device 'cuda' is not available: the Ray cluster has no GPU"
        elif all(node["Resources"].get("CPU", 0) < threads for node in nodes):
            lack = f"no node of the Ray cluster has the {threads} CPUs that a cell needs"
        else:
            return None
        if not may_grow:
            return f"{lack}. If it adds nodes on demand, give --workers"
        logger.warning("For now, %s; the cells wait until it adds such a node.", lack)
        return None

    def _disconnect(self) -> None:
        if self._owns_connection:
            self._ray.shutdown()


def _import_ray(address: str) -> ModuleType:
    if address.startswith("ray://"):
        raise InputError("Ray Client cannot stream results; run on a node, with --ray HOST:PORT")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == "local":  # a cluster of one, which no other machine should reach
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    try:
        import ray
    except ImportError:
        raise InputError(
            '--ray needs Ray. Install it with `pip install ray`, or `pip install ".[ray]"` in '
            "a checkout of reasoning-bench."
        ) from None
    module: ModuleType = ray
    return module


def _connect(ray: ModuleType, address: str) -> None:
    options: dict[str, object] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == "local":
        options |= {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
    elif address != "auto":
        _check_reachable(address)
    try:
        ray.init(address=address, **options)
    except Exception as error:
        raise InputError(f"cannot reach Ray at {address!r}: {describe(error)}") from None


def _check_reachable(address: str) -> None:
    """Fail at once where Ray itself would go on trying for many minutes."""
    host, _, port = address.rpartition(":")
    if not (host and port.isdigit()):
        raise InputError(f"--ray takes HOST:PORT, auto or local, not {address!r}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot reach Ray at {address!r}: {error}") from None
