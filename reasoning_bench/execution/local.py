"""The local executor: worker processes on this machine."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO

from reasoning_bench.machine import cores, memory
from reasoning_bench.training.jobs import Job
from reasoning_bench.training.messages import Failed, Message, Outcome, Started

WORKER_BYTES = 700_000_000  # Python, torch, PyG and Numba, before any data

Inbox = queue.SimpleQueue[Message | None]  # None once the worker has gone


class Worker:
    """A process that runs jobs, and is replaced when it dies or a job fails."""

    def __init__(self, device: str, threads: int, timeout: float | None) -> None:
        self.device, self._threads, self._timeout = device, threads, timeout
        # Linux ties a child to the thread that started it, so that thread has to stay.
        self._starter = ThreadPoolExecutor(1)
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, job: Job) -> Iterator[Message]:
        if self._process is None or self._process.poll() is not None:
            self.start()
        process, inbox, deadline = self._process, self._inbox, None
        assert process and process.stdin
        with suppress(OSError, ValueError):  # if it is dead, the inbox will say so
            pickle.dump(job, process.stdin, protocol=5)
            process.stdin.flush()
        while True:
            message = self._next(process, inbox, deadline)
            if isinstance(message, Started) and self._timeout:
                deadline = time.monotonic() + self._timeout
            if isinstance(message, Failed):
                self._kill()  # an error may have left torch or CUDA in a bad state
            yield message
            if isinstance(message, Outcome):
                return

    def close(self) -> None:
        self._starter.shutdown(wait=False)
        self._kill()

    def _next(
        self, process: subprocess.Popen[bytes], inbox: Inbox, deadline: float | None
    ) -> Message:
        left = None if deadline is None else deadline - time.monotonic()
        reason = f"it ran for longer than the timeout of {self._timeout or 0:g} s"
        if left is None or left > 0:
            with suppress(queue.Empty):
                if message := inbox.get(timeout=left):
                    return message
                reason = _death(process.wait())
        return Failed(reason, crashed=True)

    def start(self) -> None:
        command = [sys.executable, "-P", "-m", "reasoning_bench.execution.worker", self.device]
        self._process = process = self._starter.submit(
            lambda: subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=worker_environment(self._threads),
                start_new_session=True,  # out of reach of the terminal's Ctrl-C
            )
        ).result()
        self._inbox: Inbox = queue.SimpleQueue()
        threading.Thread(target=_read, args=(process.stdout, self._inbox), daemon=True).start()

    def _kill(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()  # type: ignore[union-attr]


class LocalExecutor:
    starts_quickly = True

    def __init__(self, devices: list[str], workers: int, threads: int, timeout: float | None):
        used = devices[:workers]
        self.slots = [Worker(used[at % len(used)], threads, timeout) for at in range(workers)]
        self.description = ", ".join(used)

    def close(self) -> None:
        for worker in self.slots:
            worker.close()


def most_workers(devices: list[str], threads: int) -> int:
    """As many as there are cores for. A GPU's workers mostly wait, and get what they ask for."""
    return max(1, cores() // threads) if devices == ["cpu"] else 1_024


def default_workers(devices: list[str], threads: int, cell_bytes: int) -> int:
    """As many as the cores and the free memory allow, but one per card: more would take turns."""
    by_memory = memory(free=True) // (WORKER_BYTES + cell_bytes)
    by_device = cores() if devices == ["cpu"] else len(devices)
    return max(1, min(max(cores() // threads, len(devices)), by_device, by_memory))


def worker_environment(threads: int) -> dict[str, str]:
    pools = ("OMP", "MKL", "OPENBLAS", "NUMBA")
    # By default glibc hands large tensors back to the system, and every step faults them in again.
    allocator = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
    return {
        **allocator,
        **os.environ,
        **{f"{pool}_NUM_THREADS": str(threads) for pool in pools},
        "PYTHONPATH": os.pathsep.join(os.path.abspath(folder) for folder in sys.path),
    }


def _read(pipe: IO[bytes], inbox: Inbox) -> None:
    with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(pipe))
    inbox.put(None)


def _death(status: int) -> str:
    if status >= 0:
        return f"its worker exited with status {status}"
    name = signal.Signals(-status).name
    guess = ", as happens when the system runs out of memory" if name == "SIGKILL" else ""
    return f"its worker was killed by {name}{guess}"
