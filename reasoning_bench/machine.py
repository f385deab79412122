"""The cores and the memory that this process may use."""

import os
from contextlib import suppress
from pathlib import Path

import psutil


def cores() -> int:
    """Physical cores that this process may use, within its affinity and its container's quota."""
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        allowed = len(os.sched_getaffinity(0))
        # A small virtual machine often presents its few CPUs as the threads of one core.
        limits = [allowed, max(limits[0], 2)]
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        limits.append(max(1, int(quota) // int(period)))
    return min(limits)


def free_memory() -> int:
    available = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        return min(available, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return available
