"""The chart, rendered with no cluster."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from research_core.api.settings import Settings
from tests.support.cluster import CHART
from tests.support.processes import run
from tests.support.tools import require

Object = dict[str, Any]


class ChartError(Exception):
    """Helm refused the values."""


@dataclass(frozen=True)
class Rendered:
    objects: list[Object]

    def all(self, kind: str) -> list[Object]:
        return [found for found in self.objects if found["kind"] == kind]

    def one(self, kind: str, name: str = "research-operator") -> Object:
        [found] = [found for found in self.all(kind) if found["metadata"]["name"] == name]
        return found

    def pod(self, name: str = "research-operator") -> Object:
        return self.one("Deployment", name)["spec"]["template"]

    @property
    def settings(self) -> Settings:
        """The configuration file, read as the operator reads it."""
        [config] = self.all("ConfigMap")
        return Settings.model_validate(yaml.safe_load(config["data"]["config.yaml"]))


def render(
    values: Mapping[str, Any] | None = None,
    *flags: str,
    release: str = "research",
    namespace: str = "system",
    chart: Path = CHART,
) -> Rendered:
    done = run(
        *(require("helm"), "template", release, chart, "--namespace", namespace, "--values", "-", *flags),
        input=json.dumps(values or {}),
        check=False,
    )
    if done.returncode:
        raise ChartError(done.stderr)
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return Rendered([found for found in yaml.load_all(done.stdout, loader) if found])
