"""The cores and the memory that this process may use, in a container or a Slurm job too."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def cores() -> int:
    """Physical cores, within the process's affinity, its CPU quota and its Slurm allocation."""
    limits = [psutil.cpu_count(logical=False) or os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        # A small virtual machine often presents its few CPUs as the threads of one core.
        limits = [len(os.sched_getaffinity(0)), max(limits[0], 2)]
    if (granted := os.environ.get("SLURM_CPUS_PER_TASK", "")).isdigit():
        limits.append(int(granted))
    quotas = *_limits("cpu", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return max(1, min(limits + [quota // period for quota, period in quotas]))


def memory(free: bool = False) -> int:
    """The bytes that the process may use in all, or of those the ones that are `free` now."""
    host = psutil.virtual_memory()
    groups = *_limits("memory", "memory.max"), *_limits("memory", "memory.limit_in_bytes")
    return min([host.available if free else host.total, *(limit for (limit,) in groups)])


def _limits(controller: str, *files: str) -> Iterator[list[int]]:
    """The numbers in these files, for each cgroup (v1 or v2) around the process that sets them."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            for folder in (CGROUPS / controllers / one for one in (group, *group.parents)):
                with suppress(OSError, ValueError):  # no limit is "max" in v2, and -1 in v1
                    text = " ".join((folder / name).read_text() for name in files)
                    if min(numbers := [int(word) for word in text.split()]) > 0:
                        yield numbers
