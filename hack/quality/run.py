"""Run one question through `research-runner local`, on the manuals, with the relay as its model."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from hack.demo import web
from hack.demo.console import say
from hack.quality.manuals import Manual, prepare
from hack.quality.search import Search
from hack.relay.server import Relay
from research_core.api.profile import KEY_VARIABLES
from tests.support import seal, tools
from tests.support.postgres import Postgres

_PATIENCE = "48h"  # an answer may take many minutes, and a run needs dozens


def run(manuals: Sequence[Manual], spec: dict[str, Any], out: Path, port: int) -> int:
    """Return the runner's exit code."""
    tools.add_to_path()
    prepare(manuals)
    # Answerers need only the folder. Sealed, a model cannot read the real web, and runs can share a port.
    if not seal.seal():
        say("The network is NOT SEALED here, so the run can read public pages that the model names.")
    with Relay(out / "relay") as relay, _site(manuals, port) as site, Postgres() as postgres:
        task = {
            "apiVersion": "research-operator.dev/v1alpha1",
            "kind": "ResearchTask",
            "metadata": {"name": "quality"},
            "spec": spec,
        }
        (out / "task.yaml").write_text(yaml.safe_dump(task))
        (out / "profile.yaml").write_text(yaml.safe_dump(_profile(relay.url, site)))
        say(f"Requests go to {relay.folder.path}, and the runner's log to {out / 'runner.log'}")
        return _run_runner(out, postgres.create_database())


@contextmanager
def _site(manuals: Sequence[Manual], port: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="site-") as root:
        for manual in manuals:
            for entry in manual.folder.iterdir():
                Path(root, entry.name).symlink_to(entry)
        with web.serve(Path(root), port=port, search=Search(manuals)) as url:
            yield url


def _profile(relay: str, site: str) -> dict[str, Any]:
    def model(name: str) -> dict[str, Any]:
        return {"baseURL": relay, "name": name, "contextTokens": 128_000, "timeout": _PATIENCE}

    return {
        "model": model("research"),
        "models": {"write": model("write"), "judge": model("judge")},
        "search": {"provider": "searxng", "url": site},
        "fetch": {"allowPrivate": ["127.0.0.1/32"]},
        "citations": {"judge": True},
        "defaults": {"budget": {"time": _PATIENCE}},
    }


def _run_runner(out: Path, database_url: str) -> int:
    # The database is new, so an earlier report would pass for this run's.
    for earlier in (out / "report.md", out / "evidence.json", out / "status.json", *out.glob("sources/*.md")):
        earlier.unlink(missing_ok=True)
    env = {name: value for name, value in os.environ.items() if name not in KEY_VARIABLES.values()}
    arguments = ["local", f"{out}/task.yaml", "--profile", f"{out}/profile.yaml", "--out", str(out)]
    with (out / "runner.log").open("w") as log:
        return subprocess.call(
            [tools.require("research-runner"), *arguments],
            env=env | {"DATABASE_URL": database_url},
            stdout=subprocess.DEVNULL,
            stderr=log,
        )
