"""Each check that `doctor` makes, with its remedy."""

import asyncio
from collections.abc import AsyncIterator
from datetime import datetime

from research_cli.diagnosis.installations import Installation, find
from research_cli.diagnosis.probe import probe
from research_core.api.base import API_VERSION
from research_core.api.profile import SecretKey
from research_core.api.status import Check
from research_core.kube.client import CONFIG_MAPS, LEASES, SCHEDULES, SECRETS, TASKS, ApiError, Kube
from research_core.kube.rights import may, unless_forbidden
from research_core.kube.tasks import Tasks

_RIGHTS = (("create", TASKS), ("watch", TASKS), ("get", CONFIG_MAPS))
_RENEWAL_SECONDS = 5  # the operator renews its Lease every two


def _ok(name: str, detail: str) -> Check:
    return Check(name=name, result="ok", detail=detail)


def _failed(name: str, detail: str, remedy: str) -> Check:
    return Check(name=name, result="failed", detail=detail, remedy=remedy)


def _unknown(name: str, detail: str, remedy: str | None = None) -> Check:
    return Check(name=name, result="unknown", detail=detail, remedy=remedy)


async def examine(
    kube: Kube, namespace: str, profile: str, hint: str | None, *, probe_for: float | None = None
) -> AsyncIterator[Check]:
    """With `probe_for`, a probe is given that many seconds."""
    yield (crds := await _crds(kube))
    yield await _rights(kube, namespace)
    operator, installation = await _operator(kube, namespace, hint)
    yield operator
    probed = []
    if probe_for is not None and "failed" in (crds.result, operator.result):
        probed = [_unknown("runner", "A probe needs the CRDs and the operator.")]
    elif probe_for is not None and installation and not installation.health.can_probe:
        probed = [_unknown("runner", "This operator cannot probe.", "Upgrade the Helm chart.")]
    elif probe_for is not None:
        probed = await probe(Tasks(kube, namespace), profile, probe_for)
    # A probe makes a role itself, so its result replaces the operator's older record of a refusal.
    if installation and installation.health.role_refusal and not any(it.result != "unknown" for it in probed):
        probed.insert(0, installation.health.role_refusal)
    async for check in _settings(kube, namespace, profile, installation, operator):
        yield check
    for check in probed:
        yield check


async def _settings(
    kube: Kube, namespace: str, profile: str, installation: Installation | None, operator: Check
) -> AsyncIterator[Check]:
    if installation is None:
        for name in ("database", "profile"):
            yield _unknown(name, "Only the operator can tell.")
        return
    yield _database(installation, operator)
    yield (usable := _profile(installation, namespace, profile))
    if usable.result == "ok":
        health = installation.health.profiles[profile]
        for secret in health.secrets:
            check = await _secret(kube, namespace, secret)
            if servers := [server for server, token in health.mcp_tokens.items() if token == secret]:
                purpose = f"A task needs it to use the MCP server {' or '.join(servers)}."
                check = check.model_copy(update={"detail": f"{check.detail} {purpose}"})
            yield check


async def _crds(kube: Kube) -> Check:
    try:  # discovery, unlike the CRDs themselves, is open to every user
        served = {kind["name"] for kind in (await kube.request("GET", f"/apis/{API_VERSION}"))["resources"]}
    except ApiError as error:
        if error.status == 403:
            return _unknown("crds", "You may not read the API's discovery.")
        if error.status != 404:
            raise
        served = set()
    if missing := [kind.plural for kind in (TASKS, SCHEDULES) if kind.plural not in served]:
        remedy = "Install the Helm chart, or run: research-operator crds | kubectl apply -f -"
        return _failed("crds", f"The cluster does not serve {' or '.join(missing)}.", remedy)
    return _ok("crds", f"{API_VERSION} is served.")


async def _rights(kube: Kube, namespace: str) -> Check:
    with unless_forbidden():
        lacking = [
            f"{verb} {kind.plural}"
            for verb, kind in _RIGHTS
            if not await may(kube, verb, namespace, kind=kind)
        ]
        if not lacking:
            return _ok("rights", f"You may run tasks and read reports in {namespace}.")
        remedy = "To run tasks there, ask an admin for the edit role."
        return _unknown("rights", f"In {namespace} you may not {', '.join(lacking)}.", remedy)
    return _unknown("rights", "You may not ask what your rights are.")


async def _operator(kube: Kube, namespace: str, hint: str | None) -> tuple[Check, Installation | None]:
    found = await find(kube, namespace, hint)
    if found is None:
        remedy = "Say where it is, with --installation NAMESPACE/RELEASE."
        return _unknown(
            "operator", "You may not look for it there." if hint else "You may not search for it.", remedy
        ), None
    if not found:
        remedy = "Install the Helm chart. If it is installed, read the log of the operator's pod."
        return _failed("operator", "No operator has published its health.", remedy), None
    serving = [installation for installation in found if installation.serves(namespace)]
    if not serving:
        remedy = "Use a namespace that it watches, or add this one to watchNamespaces in the Helm values."
        watched = ", ".join(name for one in found for name in one.health.watch_namespaces)
        return _failed("operator", f"It watches {watched}, and not {namespace}.", remedy), None
    # An uninstalled release leaves its ConfigMap behind, so a live one comes first.
    checks = await asyncio.gather(*(_lease(kube, installation) for installation in serving))
    ranked = zip(checks, serving, strict=True)
    return min(ranked, key=lambda pair: ("ok", "unknown", "failed").index(pair[0].result))


async def _lease(kube: Kube, installation: Installation) -> Check:
    where, health = installation.namespace, installation.health
    first_seen = None
    for _ in range(_RENEWAL_SECONDS + 1):
        try:
            lease = await kube.get(LEASES, where, health.lease)
        except ApiError as error:
            if error.status != 403:
                raise
            return _unknown("operator", f"You may not read its Lease, {where}/{health.lease}.")
        spec = lease.get("spec", {}) if lease else {}
        if not spec.get("holderIdentity") or not (renewed := spec.get("renewTime")):
            break
        first_seen = first_seen or renewed
        age = abs((kube.clock.now() - datetime.fromisoformat(renewed)).total_seconds())
        # Seeing a renewal is proof even when an earlier release's operator has a wrong clock.
        if age <= spec.get("leaseDurationSeconds", 0) or renewed != first_seen:
            return _ok("operator", f"Version {health.version} is running in {where}.")
        await asyncio.sleep(1)
    remedy = (
        f"See why its pod is down: kubectl describe pods -n {where} -l app.kubernetes.io/component=operator"
    )
    return _failed("operator", f"Nothing is renewing the Lease {where}/{health.lease}.", remedy)


def _database(installation: Installation, operator: Check) -> Check:
    if operator.result == "failed":
        return _unknown("database", "Only a running operator can tell.")
    if installation.health.database_reachable:
        return _ok("database", "The operator reaches Postgres.")
    remedy = "Check that Postgres is up, and the URL that `database` in the Helm values gives."
    remedy = installation.health.database_remedy or remedy
    return _failed("database", installation.health.database_message or "Postgres is out of reach.", remedy)


def _profile(installation: Installation, namespace: str, name: str) -> Check:
    profiles = installation.health.profiles
    usable = [key for key, one in profiles.items() if not one.namespaces or namespace in one.namespaces]
    if name in usable:
        return _ok("profile", f"{namespace} may use the profile {name}.")
    others = f", or choose one with --profile: {', '.join(usable)}" if usable else ""
    if name in profiles:
        remedy = f"Add it to profiles.{name}.namespaces in the Helm values{others}."
        return _failed("profile", f"{namespace} may not use the profile {name}.", remedy)
    remedy = f"Add it under profiles in the Helm values{others}."
    return _failed("profile", f"There is no profile {name}.", remedy)


async def _secret(kube: Kube, namespace: str, wanted: SecretKey) -> Check:
    name, key = wanted.name, wanted.key
    try:
        secret = await kube.get(SECRETS, namespace, name)
    except ApiError as error:
        if error.status != 403:
            raise
        return _unknown("secret", f"You may not read the Secret {name}, which needs the key {key}.")
    if secret is None:
        remedy = f"kubectl create secret generic {name} -n {namespace} --from-literal={key}=VALUE"
        return _failed("secret", f"{namespace} has no Secret {name}.", remedy)
    if not (secret.get("data") or {}).get(key):
        remedy = f"""kubectl patch secret {name} -n {namespace} -p '{{"stringData":{{"{key}":"VALUE"}}}}'"""
        return _failed("secret", f"The Secret {name} has no value for {key}.", remedy)
    return _ok("secret", f"The Secret {name} has the key {key}.")
