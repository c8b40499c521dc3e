"""Installed outside the checkout, the commands work. Only the installs reach the package index."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from research_core.api.crd import manifests
from tests.support import installer
from tests.support.model import StandInModel
from tests.support.processes import run
from tests.support.tools import ROOT
from tests.support.web import StandInWeb

pytestmark = pytest.mark.timeout(1200)

COMMANDS = ("research-operator", "research-runner", "kubectl-research", "research-gateway")


@pytest.fixture(scope="module")
def repository(tmp_path_factory) -> Path:
    """A git repository of the working tree, so that uncommitted work is tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).stdout.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-verify", "--message=Snapshot"]):
        run("git", *command, cwd=folder)
    return folder


def uv(*args: str | Path, python: str | Path = sys.executable) -> None:
    installer.uv(*args, "--python", python)


@pytest.fixture(scope="module", params=["wheel", pytest.param("git", marks=pytest.mark.slow)])
def commands(request, repository, tmp_path_factory) -> Path:
    """The bin folder of a new environment that has only the project and what it declares."""
    folder = tmp_path_factory.mktemp(request.param)
    requirement: str | Path = f"git+{repository.as_uri()}"
    if request.param == "wheel":
        uv("build", repository, "--out-dir", folder)  # by way of the source distribution
        [requirement] = folder.glob("*.whl")
    uv("venv", folder / "venv")
    uv("pip", "install", requirement, "--constraint", ROOT / "requirements/dev.txt", python=folder / "venv")
    return folder / "venv" / "bin"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_starts(commands, command, tmp_path):
    assert "Usage:" in run(commands / command, "--help", cwd=tmp_path).stdout


def test_the_operator_prints_its_crds(commands, tmp_path):
    printed = run(commands / "research-operator", "crds", cwd=tmp_path).stdout
    assert list(yaml.safe_load_all(printed)) == manifests()


def test_every_file_of_the_packages_is_installed(commands, repository):
    [installed] = commands.parent.glob("lib/*/site-packages")
    files = [path for path in repository.glob("*/research_*/**/*") if path.is_file()]
    assert {".py", ".sql", ".html"} <= {path.suffix for path in files}
    assert [
        path for path in files if not installed.joinpath(*path.relative_to(repository).parts[1:]).exists()
    ] == []


def test_the_runner_runs_the_example_task(commands, database_url, tmp_path):
    with StandInModel() as model, StandInWeb() as web:
        profile = {
            "model": {"baseURL": model.url, "name": "stand-in"},
            "search": {"provider": "searxng", "url": web.url},
            "fetch": {"allowPrivate": ["127.0.0.1/32"]},
        }
        (tmp_path / "profile.yaml").write_text(yaml.safe_dump(profile))
        done = run(
            *(commands / "research-runner", "local", ROOT / "examples/task.yaml"),
            *("--profile", "profile.yaml", "--out", "out"),
            env={"DATABASE_URL": database_url},
            cwd=tmp_path,
            timeout=600,
        )
    assert f"{web.url}/idle-session-timeout" in done.stdout
    assert (tmp_path / "out/report.md").read_text().strip() in done.stdout
    assert json.loads((tmp_path / "out/status.json").read_bytes())["phase"] == "Succeeded"
