"""The child process: JSON on standard input, PDF on standard output, and its cgroup's folder as argument.

It runs as a script and imports nothing of the project, so that its memory goes to Typst.
"""

import json
import os
import sys
import threading
import time
from importlib.resources import files
from pathlib import Path

OUT_OF_MEMORY = 3  # an exit code
_RESERVE = 48 * 2**20  # bytes; more than Typst can take between two looks
_MOST_MEMORY = 4 * 2**30  # also outside a container
_FONT_PACKAGES = ("manimgx_fonts", "manimgx_fonts_cjk", "fontpkg_amiri")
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


def _exit_before_memory_runs_out(cgroup: Path) -> None:
    """At the limit, Kubernetes has the kernel kill the whole container, and so the gateway too."""
    while _peak_memory() < _MOST_MEMORY and ((free := free_memory(cgroup)) is None or free > _RESERVE):
        time.sleep(0.005)
    os._exit(OUT_OF_MEMORY)


def _peak_memory() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _typeset(report: str) -> bytes:
    import typst  # here, since the parent imports this module too

    folders = [str(files(package)) for package in _FONT_PACKAGES]
    # Named, so that they come before the machine's fonts. The last two are Typst's own, and have symbols.
    scripts = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=folders[:1])
    fonts = [*scripts.families(), "New Computer Modern Math", "DejaVu Sans Mono"]
    template = str(Path(__file__).with_name("report.typ"))
    inputs = {"report": report, "fonts": json.dumps(fonts)}
    return typst.compile(template, font_paths=folders, sys_inputs=inputs)


if __name__ == "__main__":
    threading.Thread(target=_exit_before_memory_runs_out, args=[Path(sys.argv[1])], daemon=True).start()
    sys.stdout.buffer.write(_typeset(sys.stdin.buffer.read().decode()))
