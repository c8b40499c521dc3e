"""Publish the operator's health in a ConfigMap, for `kubectl research doctor`."""

import asyncio
import logging
from importlib.metadata import PackageNotFoundError, version

from research_core.api.names import HEALTH_LABEL, child_name
from research_core.api.published import Health, ProfileHealth
from research_core.api.status import Check
from research_core.kube import artifacts
from research_core.kube.client import CONFIG_MAPS, ApiError
from research_operator.context import Context

log = logging.getLogger(__name__)


async def run(context: Context) -> None:
    published, release = None, _release()
    while True:
        if (state := (context.monitor.outage, str(context.monitor.roles.refusal))) != published:
            try:
                await _publish(context, _health(context, release))
                published = state
            except ApiError as error:
                log.warning("The health ConfigMap was not written: %s", error)
                await asyncio.sleep(10)
        await asyncio.sleep(1)


def _release() -> str:
    try:
        return version("research-operator")
    except PackageNotFoundError:
        return "unknown"


def _health(context: Context, release: str) -> Health:
    settings, outage, refusal = context.settings, context.monitor.outage, context.monitor.roles.refusal
    return Health(
        version=release,
        lease=settings.installation,
        database_reachable=not outage,
        database_message=f"{outage.cause.summary}: {outage.detail}" if outage else "",
        database_remedy=outage.cause.remedy if outage else "",
        role_refusal=Check(name="roles", result="failed", detail=f"{refusal.problem}.", remedy=refusal.remedy)
        if refusal
        else None,
        can_probe=True,
        watch_namespaces=settings.watch_namespaces,
        profiles={
            name: ProfileHealth(
                namespaces=profile.namespaces,
                secrets=list(dict.fromkeys(profile.key_secrets().values())),
                mcp_tokens={server: it.token_secret for server, it in profile.mcp.items() if it.token_secret},
            )
            for name, profile in settings.profiles.items()
        },
    )


async def _publish(context: Context, health: Health) -> None:
    namespace, name = context.settings.namespace, child_name(context.settings.installation, "-health")
    data = {artifacts.HEALTH: health.model_dump_json()}
    present = await context.kube.get(CONFIG_MAPS, namespace, name)
    if present is None:
        metadata = {"name": name, "labels": {HEALTH_LABEL: "true"}}
        await context.kube.create(CONFIG_MAPS, namespace, {"metadata": metadata, "data": data})
    elif HEALTH_LABEL not in present["metadata"].get("labels", {}):
        raise ApiError(409, "Taken", f"the ConfigMap {name} is someone else's")
    elif present.get("data") != data:
        await context.kube.replace(CONFIG_MAPS, present | {"data": data})
