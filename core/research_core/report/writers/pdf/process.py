"""Run Typst in a child process. It needs hundreds of bytes a character, and would never give them back."""

import json
import os
import subprocess
import sys
from pathlib import Path

from research_core.report.formats import ExportError
from research_core.report.writers.pdf import engine
from research_core.report.writers.pdf.limits import OTHER_WAYS
from research_core.report.writers.pdf.runs import Json
from research_core.text import one_line

CGROUP = Path("/sys/fs/cgroup")
LONGEST_SECONDS = 120


def typeset(content: Json) -> bytes:
    try:
        child = subprocess.run(
            # -P keeps the script's folder off the import path.
            [sys.executable, "-P", engine.__file__, CGROUP],
            input=json.dumps(content, ensure_ascii=False, separators=(",", ":")).encode(),
            # With a thread for each of a node's cores, memory could grow faster than it is watched.
            env={**os.environ, "RAYON_NUM_THREADS": "1"},
            capture_output=True,
            timeout=LONGEST_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise ExportError(f"The PDF was not ready after {LONGEST_SECONDS} seconds. {OTHER_WAYS}") from None
    if child.returncode == engine.OUT_OF_MEMORY:
        raise ExportError(
            f"This PDF needs more memory than it can have here. {OTHER_WAYS} "
            "If a gateway refuses it, `kubectl research report` may still make it."
        )
    if child.returncode:
        last_words = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = one_line(last_words) or f"exit code {child.returncode}"
        raise ExportError(f"The PDF could not be typeset ({cause}). Save the report as Word or HTML.")
    return child.stdout
