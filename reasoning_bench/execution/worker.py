"""A worker process: reads jobs on standard input, and writes messages on standard output."""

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

from reasoning_bench.errors import is_plugin_code
from reasoning_bench.training.jobs import Job
from reasoning_bench.training.messages import Message, Notice, Started

PR_SET_PDEATHSIG = 1


def main(device: str) -> None:
    # The pipes get descriptors of their own, out of reach of a plugin's print() or input().
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    if sys.platform == "linux":  # ends even a worker that is stuck in C code, should its parent die
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_read, args=(inbox, jobs), daemon=True).start()

    def send(message: Message) -> None:
        pickle.dump(message, outbox)
        outbox.flush()

    class Notices(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send(Notice(record.getMessage()))

    logging.getLogger("reasoning_bench").addHandler(Notices(logging.WARNING))

    def show_warning(message: object, category: type, filename: str, line: int, *_: object) -> None:
        if is_plugin_code(filename):  # a library's warning about its own code helps no user
            send(Notice(f"{category.__name__}: {message} ({filename}, line {line})"))

    warnings.showwarning = show_warning  # type: ignore[assignment]
    from reasoning_bench.training.perform import perform

    while True:
        job = jobs.get()
        send(Started())
        send(perform(job, device, send))
        del job


def _read(inbox: BinaryIO, jobs: "queue.SimpleQueue[Job]") -> None:
    """The pipe closes when the parent ends, however it ends."""
    try:
        while True:
            jobs.put(pickle.load(inbox))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
