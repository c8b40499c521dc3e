import ast
import re
import sys
import tomllib
from functools import cache
from importlib.metadata import distributions
from importlib.util import find_spec

import pytest
import yaml

from tests.support.cluster import CHART
from tests.support.tools import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def test_pip_installs_just_what_the_programs_groups_list():
    groups = [PROJECT["dependency-groups"][name] for name in ("core", "operator", "runner", "cli")]
    listed = {entry for group in groups for entry in group if isinstance(entry, str)}
    assert set(PROJECT["project"]["dependencies"]) == listed


@pytest.fixture(scope="module")
def owners():
    """The distribution that installed each file."""
    return {
        f"{root}/{line.partition(',')[0]}": name
        for distribution in distributions()
        for root, name in [(distribution.locate_file(""), distribution.name.lower().replace("_", "-"))]
        # `distribution.files` takes seconds to make a path of each.
        for line in (distribution.read_text("RECORD") or "").splitlines()
    }


@cache
def imported_by(folder):
    nodes = [
        node for file in (ROOT / folder).rglob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))
    ]
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    outside = (name for name in modules if name.partition(".")[0] not in sys.stdlib_module_names)
    return {name for name in outside if not name.startswith("research_")}


@pytest.mark.parametrize(
    ("folder", "group"),
    [
        ("core", "operator"),
        ("core", "cli"),
        ("operator", "operator"),
        ("gateway", "operator"),
        ("runner", "runner"),
        ("cli", "cli"),
    ],
)
def test_all_that_a_program_imports_is_declared_in_its_group(owners, folder, group):
    entries = PROJECT["dependency-groups"]["core"] + PROJECT["dependency-groups"][group]
    declared = {re.match(r"[\w-]+", entry)[0] for entry in entries if isinstance(entry, str)}
    needed = {owners[find_spec(module).origin] for module in imported_by(folder)}
    assert needed - declared == set()


def test_the_chart_has_the_projects_version():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_bytes())
    assert chart["version"] == chart["appVersion"] == PROJECT["project"]["version"]
