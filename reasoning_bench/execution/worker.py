"""A worker process: reads jobs on standard input, and writes their updates and outcomes back."""

import ctypes
import logging
import os
import pickle
import queue
import signal
import sys
import threading
import warnings
from typing import BinaryIO

from reasoning_bench.errors import describe, is_plugin_code
from reasoning_bench.training.updates import Report, Update

PR_SET_PDEATHSIG = 1


def main(device: str) -> None:
    """Perform one job after another, until the parent ends."""
    inbox, outbox = _take_over_the_pipes()
    # The parent decides what these mean. Slurm sends SIGTERM to every process of a job.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if sys.platform == "linux":  # ends even a worker that is stuck in C code, should its parent die
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)

    def send(message: object) -> None:
        pickle.dump(message, outbox)
        outbox.flush()

    _report_warnings(send)
    from reasoning_bench.execution.jobs import (  # only now, as torch may print or warn
        Job,
        Outcome,
        perform,
    )

    jobs: queue.SimpleQueue[object] = queue.SimpleQueue()

    def read_jobs() -> None:
        """Read until the pipe closes, which it does however the parent ends."""
        try:
            while True:
                jobs.put(pickle.load(inbox))
        except EOFError:
            pass
        except BaseException as error:
            send(Outcome("failed", reason=f"its worker cannot read the job: {describe(error)}"))
        finally:
            os._exit(0)

    threading.Thread(target=read_jobs, daemon=True).start()
    while True:
        job = jobs.get()
        assert isinstance(job, Job)
        send(Update(step=0))
        send(perform(job, device, send))
        del job  # its data is not to be held while the next is awaited


def _take_over_the_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Give the pipes descriptors of their own, out of reach of a plugin's print() or input()."""
    inbox = os.fdopen(os.dup(0), "rb")
    outbox = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return inbox, outbox


def _report_warnings(report: Report) -> None:
    """Send our own warnings and those of plugins to the parent, as notices."""

    class Notices(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            report(Update(notice=record.getMessage()))

    def show_warning(message: object, category: type, filename: str, line: int, *_: object) -> None:
        if is_plugin_code(filename):  # a library's warning about its own code helps no user
            report(Update(notice=f"{category.__name__}: {message} ({filename}, line {line})"))

    logging.getLogger("reasoning_bench").addHandler(Notices(logging.WARNING))
    warnings.showwarning = show_warning  # type: ignore[assignment]


if __name__ == "__main__":
    main(sys.argv[1])
