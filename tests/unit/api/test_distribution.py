import tomllib

import yaml

from tests.support.cluster import CHART
from tests.support.tools import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def test_pip_installs_just_what_the_programs_groups_list():
    groups = [PROJECT["dependency-groups"][name] for name in ("core", "operator", "runner", "cli")]
    listed = {entry for group in groups for entry in group if isinstance(entry, str)}
    assert set(PROJECT["project"]["dependencies"]) == listed


def test_the_chart_has_the_projects_version():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_bytes())
    assert chart["version"] == chart["appVersion"] == PROJECT["project"]["version"]
