"""The extraction process: confine itself, then answer jobs until its parent is gone."""

import ctypes
import json
import os
import resource
import signal
import sys
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

from research_runner.tools.errors import FetchError
from research_runner.tools.extract.documents import read_document
from research_runner.tools.extract.messages import Job
from research_runner.tools.limits import MIB, Limits

_PR_SET_PDEATHSIG = 1
_BLOATED = 80 * MIB


def main() -> None:
    limits = Limits(**json.loads(sys.argv[1]))
    _confine(limits)
    # openpyxl imports NumPy wherever it is installed, whose threads reserve more memory than the limit.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    # A library that prints must not corrupt the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    jobs = sys.stdin.buffer
    for line in jobs:
        if line == b"\n":  # "are you there?"
            replies.write(line)
        else:
            _answer(Job(**json.loads(line)), jobs, replies, limits)
        replies.flush()


def _confine(limits: Limits) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (limits.extraction_memory, limits.extraction_memory))
        # An idle child sees its input close; this ends a busy one.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _answer(job: Job, jobs: BinaryIO, replies: BinaryIO, limits: Limits) -> None:
    """Any other error ends the process, whose state cannot be trusted after running out of memory."""
    reply: dict[str, object]
    try:
        reply = {"document": asdict(read_document(job, jobs.read(job.size), limits))}
    except FetchError as error:
        reply = {"error": error.reason}
    encoded = json.dumps(reply | {"bloated": _is_bloated()}, ensure_ascii=False).encode()
    replies.write(b"%d\n" % len(encoded))
    replies.write(encoded)


def _is_bloated() -> bool:
    """The allocator keeps what a huge page took; only a new process gives it back."""
    try:
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() > _BLOATED
    except OSError:
        return False


if __name__ == "__main__":
    main()
