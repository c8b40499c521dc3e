"""Notice that memory is running out, before the kernel does.

At a container's limit, Kubernetes has the kernel kill all its processes, and so the gateway too.
"""

import sys
import time
from pathlib import Path

_RESERVE = 48 * 2**20  # bytes; more than an export takes between two looks
_MOST_MEMORY = 4 * 2**30  # also outside a container
# The files with the limit and the usage, and the prefix of the keys in memory.stat: for cgroup v2, and v1.
_CGROUP_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "total_"),
)


def free_memory(cgroup: Path) -> int | None:
    """The bytes left under the container's limit, if there is one. The kernel can drop cached files."""
    for limit, usage, prefix in _CGROUP_FILES:
        try:
            free = int((cgroup / limit).read_text()) - int((cgroup / usage).read_text())
            lines = (cgroup / limit).with_name("memory.stat").read_text().splitlines()
        except (OSError, ValueError):  # v2 writes "max" for no limit
            continue
        stat = dict(map(str.split, lines))
        return free + sum(int(stat.get(f"{prefix}{it}", 0)) for it in ("active_file", "inactive_file"))
    return None


def wait_until_short(cgroup: Path) -> None:
    most = _peak_memory() + _MOST_MEMORY  # a process starts with its parent's peak
    while _peak_memory() < most and ((free := free_memory(cgroup)) is None or free > _RESERVE):
        time.sleep(0.005)


def _peak_memory() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
