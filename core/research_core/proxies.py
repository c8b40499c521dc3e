"""Which proxy the environment chooses for a request."""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]


def choose_proxy(scheme: str, host: str, port: int | None, *, all_proxy: bool = False) -> str | None:
    """Read HTTP_PROXY, HTTPS_PROXY and NO_PROXY, and if asked ALL_PROXY, which often names a SOCKS proxy."""
    proxies = getproxies_environment()
    proxy: str | None = proxies.get(scheme) or (proxies.get("all") if all_proxy else None)
    port = port or (443 if scheme == "https" else 80)
    if not proxy or any(_covers(entry.strip(), host, port) for entry in proxies.get("no", "").split(",")):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _covers(entry: str, host: str, port: int) -> bool:
    """Clusters list CIDRs and `*.domain` in NO_PROXY, and urllib understands neither."""
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return bool(proxy_bypass_environment(authority, {"no": entry.removeprefix("*.")}))
