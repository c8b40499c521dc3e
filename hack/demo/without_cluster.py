"""The demo through `research-runner local`."""

import os
import subprocess
from pathlib import Path
from typing import Any

import yaml

from hack.demo.console import DemoError, say
from tests.support.tools import ROOT, require

OUT = Path(".build/demo")


def run(task_file: Path, profile: dict[str, Any], database_url: str) -> None:
    (ROOT / OUT).mkdir(parents=True, exist_ok=True)
    (ROOT / OUT / "profile.yaml").write_text(yaml.safe_dump(profile))
    env = {**os.environ, "DATABASE_URL": database_url}
    if "apiKeySecret" not in profile["model"]:
        env.pop("OPENAI_API_KEY", None)  # the user's key is not for the demo's own servers
    args = ["local", str(task_file.relative_to(ROOT)), "--profile", f"{OUT}/profile.yaml", "--out", str(OUT)]
    say(f"research-runner {' '.join(args)}")
    if subprocess.call([require("research-runner"), *args], env=env, cwd=ROOT):
        raise DemoError("the run failed.")
    say(f"The report, its evidence and the saved pages are in {OUT}")
