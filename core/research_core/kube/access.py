"""Where the API server is and who we are to it, from a kubeconfig or a pod's service account."""

import asyncio
import os
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from kubernetes.aio.client.configuration import Configuration
from kubernetes.aio.config import kube_config, load_incluster_config

from research_core.kube import credential_plugin
from research_core.proxies import choose_proxy

Headers = list[tuple[str, str]]

_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


@dataclass(frozen=True)
class Access:
    configuration: Configuration
    namespace: str
    proxy: str | None
    impersonation: Headers


async def load_access(kubeconfig: str | None, context: str | None, *, anonymous: bool) -> Access:
    kubeconfig = kubeconfig or os.environ.get("KUBECONFIG")
    if not kubeconfig and "KUBERNETES_SERVICE_HOST" in os.environ:
        return await _from_service_account(anonymous)
    return await _from_kubeconfig(kubeconfig or kube_config.KUBE_CONFIG_DEFAULT_LOCATION, context, anonymous)


async def _from_service_account(anonymous: bool) -> Access:
    configuration = Configuration()
    load_incluster_config(configuration)
    if anonymous:
        configuration.api_key, configuration.refresh_api_key_hook = {}, None
    namespace = await asyncio.to_thread(_OWN_NAMESPACE.read_text)
    return Access(configuration, namespace, _proxy(configuration.host, in_pod=True), [])


async def _from_kubeconfig(files: str, context: str | None, anonymous: bool) -> Access:
    merged = kube_config.KubeConfigMerger(files)
    # kubectl takes the first file's current context, and the library the last one's.
    currents = (config.get("current-context") for config in merged.config_files.values())
    context = context or next(filter(None, currents), None)
    loader = kube_config.KubeConfigLoader(merged.config, context, config_base_path=None)
    chosen = loader.current_context["context"]
    # The loader reads this same dict, so it finds what is changed here.
    user: dict[str, Any] = {}
    if entry := merged.config["users"].get_with_name(chosen.get("user"), safe=True):
        user = entry.value["user"]
    if anonymous:
        user.clear()
    if plugin := user.pop("exec", None):
        cluster = merged.config["clusters"].get_with_name(chosen["cluster"]).value["cluster"]
        user |= await credential_plugin.credentials(plugin, cluster, Path(entry.path).parent)
    configuration = Configuration()
    await loader.load_and_set(configuration)
    proxy = configuration.proxy or _proxy(configuration.host, in_pod=False)
    return Access(configuration, chosen.get("namespace", "default"), proxy, _impersonation(user))


def _impersonation(user: Mapping[str, Any]) -> Headers:
    headers = [("Impersonate-User", user.get("as")), ("Impersonate-Uid", user.get("as-uid"))]
    headers += [("Impersonate-Group", group) for group in user.get("as-groups") or []]
    for key, values in (user.get("as-user-extra") or {}).items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    return [(name, str(value)) for name, value in headers if value]


def _proxy(server: str, *, in_pod: bool) -> str | None:
    """No proxy can reach this machine's loopback, or the cluster IP at which a pod finds the API server."""
    url = urlsplit(server)
    host = url.hostname or ""
    try:
        local = ip_address(host).is_loopback or in_pod
    except ValueError:
        local = host == "localhost"
    return None if local else choose_proxy(url.scheme, host, url.port)
