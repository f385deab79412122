"""The cores and the memory that this process may use, in a container or a Slurm job too."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


class MemoryFiles(NamedTuple):
    """Where a cgroup keeps its memory's limit and use, and the statistics of its cached files."""

    limit: str
    usage: str
    cached: tuple[str, ...]


# Of cgroups in version 2, and in version 1.
QUOTA_FILES = (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
MEMORY_FILES = (
    MemoryFiles("memory.max", "memory.current", ("active_file", "inactive_file")),
    MemoryFiles(
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
)


def cores() -> int:
    """Count the physical cores within the process's affinity, CPU quota and Slurm allocation."""
    physical = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    limits = [physical]
    if hasattr(os, "sched_getaffinity"):
        # A small virtual machine often presents its few CPUs as the threads of one core.
        limits = [max(physical, 2), len(os.sched_getaffinity(0))]

    granted_by_slurm = os.environ.get("SLURM_CPUS_PER_TASK", "")
    if granted_by_slurm.isdigit():
        limits.append(int(granted_by_slurm))

    for folder in _cgroup_folders("cpu"):
        for files in QUOTA_FILES:
            if numbers := _limits(folder, *files):
                quota, period = numbers
                limits.append(quota // period)
    return max(1, min(limits))


def memory(free: bool = False) -> int:
    """Count the bytes that the process may use in all, or of those the ones that are `free`."""
    host = psutil.virtual_memory()
    limits = [host.available if free else host.total]

    for folder in _cgroup_folders("memory"):
        for files in MEMORY_FILES:
            for limit in _limits(folder, files.limit):
                limits.append(limit - _bytes_in_use(folder, files) if free else limit)
    return max(0, min(limits))


def _bytes_in_use(folder: Path, files: MemoryFiles) -> int:
    """Count what a cgroup holds, less the cached files that the system would take back."""
    used = sum(_limits(folder, files.usage))
    with suppress(OSError):
        for line in (folder / "memory.stat").read_text().splitlines():
            name, _, number = line.partition(" ")
            if name in files.cached:
                used -= int(number)
    return max(0, used)


def _limits(folder: Path, *files: str) -> list[int]:
    """Read the numbers in some of a cgroup's files. There are none if it sets no limit."""
    try:
        text = " ".join((folder / name).read_text() for name in files)
        numbers = [int(word) for word in text.split()]
    except (OSError, ValueError):  # in v2, no limit is written "max"
        return []
    return numbers if all(number > 0 for number in numbers) else []  # in v1, it is -1


def _cgroup_folders(controller: str) -> list[Path]:
    """List the folders of the process's cgroups for a controller, and of the cgroups above them."""
    if not MEMBERSHIP.exists():
        return []
    folders = []
    for line in MEMBERSHIP.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        is_v2 = not controllers  # v2 has one tree for all controllers
        if is_v2 or controller in controllers.split(","):
            own_group = Path(path.lstrip("/"))
            for group in (own_group, *own_group.parents):
                folders.append(CGROUPS / controllers / group)
    return folders
