"""What `hack.freeze` recorded of each release, in tests/fixtures/VERSION."""

import json
from pathlib import Path
from typing import Any

from tests.support import dumps, threads
from tests.support.local import Local
from tests.support.tools import ROOT

FIXTURES = ROOT / "tests" / "fixtures"
RELEASES = sorted(file.parent for file in FIXTURES.glob("*/commit"))


def recorded(pattern: str) -> list[Path]:
    """The matching files of every release. A test over none would pass and prove nothing."""
    files = [file for release in RELEASES for file in sorted(release.glob(pattern))]
    assert files, f"no release has {pattern}"
    return files


def label(file: Path) -> str:
    return f"{file.relative_to(FIXTURES).parts[0]}-{file.stem}"


def open_run(local: Local, file: Path) -> dict[str, Any]:
    """Restore a recorded run, and give `local` its task and the stand-in's settings. Returns the dump."""
    dump = json.loads(file.read_bytes())
    dumps.restore(local, dump)
    local.name, local.spec = dump["task"]["name"], dict(dump["task"]["spec"])
    local.model.pages, local.model.parallel = dump["model"]["pages"], dump["model"]["parallel"]
    return dump


def resume(local: Local) -> tuple[str, str, str]:
    """Take the run to its end, approved if it has to be. Returns the report, its evidence and its reason."""
    if "approval" in local.spec:
        local.spec["approval"] = "Approved"
        threads.attempt(local, thread_of(local))
    else:
        done = local.run_here()
        assert done.code == 0, done.log
    [report] = local.rows("markdown, evidence, reason", "reports")
    return report


def thread_of(local: Local) -> str:
    [(thread_id,)] = local.rows("thread_id", "runs")
    return thread_id
