"""The plugin's start, its flags, and its errors before it reaches any server."""

import json
import re
import sys

import pytest

from research_cli.commands import VERBS
from tests.support import warm
from tests.support.processes import run
from tests.support.tools import ROOT, require


@pytest.fixture
def research(tmp_path):
    def research(*args, kubeconfig=None):
        path = tmp_path / "config"
        if kubeconfig is not None:
            path.write_text(kubeconfig)
        return warm.PLUGIN.run(*args, env={"KUBECONFIG": str(path)})

    return research


def kubeconfig_with(user):
    return json.dumps(
        {
            "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:1"}}],
            "users": [{"name": "u", "user": user}],
            "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "x",
        }
    )


def test_help_loads_none_of_the_slow_libraries():
    done = run(require("kubectl-research"), "run", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = set(re.findall(r"\| +(\w+)", done.stderr))
    assert "click" in loaded
    assert not loaded & {"pydantic", "kubernetes", "aiohttp", "rich", "yaml", "asyncio", "jinja2"}


def test_no_module_of_the_plugin_loads_langgraph_or_psycopg():
    script = """
import importlib, pkgutil, sys, research_cli
for module in pkgutil.walk_packages(research_cli.__path__, "research_cli."):
    importlib.import_module(module.name)
print(*sys.modules)
"""
    loaded = set(run(sys.executable, "-c", script).stdout.split())
    assert "research_cli.progress.live" in loaded
    assert not loaded & {"langgraph", "langchain_core", "psycopg"}


def test_each_flag_of_run_sets_its_field(research):
    flags = """--name why --profile big --depth deep --outline A --outline B --url http://127.0.0.1/a
        --include-domain a.test --exclude-domain b.test --max-age week --steps 3 --tokens 900 --cost 0.50
        --words 800 --time 5m --approval required --suspend --priority -2 --ttl 1h --deletion-policy retain
        --use web --use wiki,tickets --document contracts --document contracts --exclude-url a.test/old"""
    task = json.loads(research("run", "Why?", "--dry-run", "-ojson", *flags.split()).stdout)
    assert task["metadata"] == {"name": "why"}
    assert task["spec"] == {
        "prompt": "Why?",
        "profile": "big",
        "depth": "deep",
        "outline": ["A", "B"],
        "words": 800,
        "sources": {
            "urls": ["http://127.0.0.1/a"],
            "includeDomains": ["a.test"],
            "excludeDomains": ["b.test"],
            "maxAge": "week",
            "use": ["web", "wiki", "tickets"],
            "documents": [{"configMap": "contracts"}],
            "excludeUrls": ["a.test/old"],
        },
        "budget": {"steps": 3, "tokens": 900, "cost": "0.50", "time": "5m"},
        "approval": "Required",
        "suspend": True,
        "priority": -2,
        "ttlSecondsAfterFinished": 3600,
        "deletionPolicy": "Retain",
    }


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["rnu"], "No such command"),
        (["run"], "Missing argument"),
        (["run", " "], "must not be blank"),
        (["run", "Why?", "--steps", "0"], "--steps"),
        (["run", "Why?", "--cost", "$1"], "--cost: must be an amount"),
        (["run", "Why?", "--exclude-domain", "wikipedia.*"], "can never match"),
        (["run", "Why?", "--attach", "/dev/zero"], "20 MiB together"),
        (["run", "Why?", "--attach", "gone\x1b[2J.pdf"], ".pdf: No such file"),
        (["run", "-", "--attach", "/dev/stdin"], "not both"),
        (["approve", "a", "b", "--edit"], "--edit takes one task"),
        (["replan", "why", " "], "must not be blank"),
        (["retract", "wikipedia.*"], "no domain"),
        (["retract", "a.test", "--yes"], "--yes needs --reissue"),
        (["watch", "why", "--timeout", "5"], "duration with its unit"),
        (["history", "why", "-o", "\x1b[2J"], "is not one of"),
    ],
)
def test_bad_input_is_one_line_and_status_2(research, args, words):
    done = research(*args)
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert words in line
    assert line.isprintable()


def test_a_dry_run_lists_each_file_and_says_what_it_leaves_out(research, tmp_path):
    (tmp_path / "notes.txt").write_text("Notes.")
    flags = ("run", "Why?", "--dry-run", "-ojson", "--name", "why", "--attach", tmp_path / "notes.txt")
    done = research(*flags)
    [document] = json.loads(done.stdout)["spec"]["sources"]["documents"]
    assert document["configMap"].startswith("why-upload-")
    assert "No file was uploaded" in done.stderr
    assert "add --use web" in done.stderr
    assert "--use web" not in research(*flags, "--use", "web").stderr


FAILING_LOGIN = {"apiVersion": "client.authentication.k8s.io/v1", "command": "false"}


@pytest.mark.parametrize(
    ("kubeconfig", "flags", "words"),
    [
        (None, [], "no kubeconfig at"),
        ("", [], "empty or malformed"),
        ("users: [{token: hush", [], "not valid YAML"),
        (kubeconfig_with({"token": "hush"}), ["--context", "gone"], "no context named gone"),
        (kubeconfig_with({"exec": FAILING_LOGIN}), [], "credential plugin failed"),
    ],
    ids=["missing", "empty", "broken", "context", "login"],
)
def test_a_bad_kubeconfig_is_one_line_that_quotes_no_credential(research, kubeconfig, flags, words):
    done = research("report", "why", *flags, kubeconfig=kubeconfig)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert words in line
    assert "hush" not in line


def test_the_guide_names_every_verb_and_flag():
    guide = (ROOT / "docs" / "steering.md").read_text(encoding="utf-8")
    names = {verb.name for verb in VERBS}
    names |= {
        flag for verb in VERBS for option in verb.params for flag in option.opts if flag.startswith("--")
    }
    assert [name for name in sorted(names) if not re.search(rf"`{name}\b", guide)] == []
