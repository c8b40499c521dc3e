"""Make the PDF in a child process, which can be stopped, and gives its memory back when it ends."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

from research_core.report.formats import ExportError
from research_core.report.publication import Publication
from research_core.report.writers.pdf.limits import OTHER_WAYS
from research_core.text import one_line

CGROUP = Path("/sys/fs/cgroup")
LONGEST_SECONDS = 120
OUT_OF_MEMORY, REFUSED = 3, 4  # the child's exit codes


def export(publication: Publication) -> bytes:
    try:
        child = subprocess.run(
            # -P keeps the working directory off the import path.
            [sys.executable, "-P", "-m", f"{__package__}.engine", CGROUP],
            input=pickle.dumps(publication),
            # With a thread for each of a node's cores, memory could grow faster than it is watched.
            env={**os.environ, "RAYON_NUM_THREADS": "1"},
            capture_output=True,
            timeout=LONGEST_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise ExportError(f"The PDF was not ready after {LONGEST_SECONDS} seconds. {OTHER_WAYS}") from None
    if child.returncode == REFUSED:
        raise ExportError(child.stdout.decode())
    if child.returncode == OUT_OF_MEMORY:
        raise ExportError(
            f"This PDF needs more memory than it can have here. {OTHER_WAYS} "
            "If a gateway refuses it, `kubectl research report` may still make it."
        )
    if child.returncode:
        last_words = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = one_line(last_words) or f"exit code {child.returncode}"
        raise ExportError(f"The PDF could not be typeset ({cause}). Save the report as Word or HTML.")
    return child.stdout
