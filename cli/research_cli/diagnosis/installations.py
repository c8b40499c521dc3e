"""Find the operator's health ConfigMap, with whatever rights the user has."""

import hashlib
import json
from dataclasses import dataclass

from research_core.api.base import GROUP
from research_core.api.names import HEALTH_LABEL, LABEL_LENGTH
from research_core.api.published import Health
from research_core.kube import artifacts
from research_core.kube.client import CONFIG_MAPS, TASKS, Kind, Kube, Object
from research_core.kube.rights import unless_forbidden
from research_core.kube.tasks import parse

_CRDS = Kind("apiextensions.k8s.io/v1", "customresourcedefinitions")


@dataclass(frozen=True)
class Installation:
    namespace: str
    health: Health

    def serves(self, namespace: str) -> bool:
        return not self.health.watch_namespaces or namespace in self.health.watch_namespaces


async def find(kube: Kube, namespace: str, hint: str | None) -> list[Installation] | None:
    """None when the user may not look where one could be."""
    if hint:
        where, _, release = hint.partition("/")
        found = await (_named(kube, where, release) if release else _labelled(kube, where))
    elif (found := await _labelled(kube, None)) is None:
        found = await _by_helm(kube) or await _labelled(kube, namespace) or None
    return None if found is None else [one for item in found if (one := _installation(item))]


async def _labelled(kube: Kube, namespace: str | None) -> list[Object] | None:
    with unless_forbidden():
        return [item async for item in kube.list(CONFIG_MAPS, namespace, labels=HEALTH_LABEL)]
    return None


async def _by_helm(kube: Kube) -> list[Object] | None:
    with unless_forbidden():
        crd = await kube.get(_CRDS, None, f"{TASKS.plural}.{GROUP}")
        notes = (crd["metadata"].get("annotations") if crd else None) or {}
        where, release = (notes.get(f"meta.helm.sh/release-{part}") for part in ("namespace", "name"))
        if where and release:
            return await _named(kube, where, release)
    return None


async def _named(kube: Kube, namespace: str, release: str) -> list[Object] | None:
    """`release` is a Helm release, or an installation that was given a name of its own."""
    found: list[Object] | None = None
    for installation in (_chart_name(namespace, release), release):
        with unless_forbidden():
            if config_map := await kube.get(CONFIG_MAPS, namespace, f"{installation}-health"):
                return [config_map]
            found = []
    return found


def _chart_name(namespace: str, release: str) -> str:
    """As the chart's `research.installation` makes it."""
    name = f"{namespace}.{release}"
    if len(name) <= LABEL_LENGTH:
        return name
    return f"{name[:54].strip('.-')}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _installation(config_map: Object) -> Installation | None:
    try:
        health = parse(Health, json.loads(artifacts.unpack(config_map, artifacts.HEALTH) or ""))
    except ValueError:  # anyone may put the label on a ConfigMap
        return None
    return Installation(config_map["metadata"]["namespace"], health)
