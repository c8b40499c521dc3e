"""Tell a request that another site's page sent from one that its user meant.

A token does not show that, since a proxy may turn a browser's cookie into one.
"""

from urllib.parse import urlsplit

from fastapi import Request


def is_foreign(request: Request, *, any_port: bool = False) -> bool:
    """Whether a page of another origin sent it. Browsers say so in headers that other programs leave out.

    `any_port` allows for a proxy that changes the port. It is for requests that carry a CSRF token too.
    """
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    # Over plain HTTP a browser sends only Origin.
    if (origin := request.headers.get("Origin")) is None:
        return False
    hosts = filter(None, (first_value(request, name) for name in ("Host", "X-Forwarded-Host")))
    try:
        sender, *own = (urlsplit(it) for it in (origin.lower(), *(f"//{host}" for host in hosts)))
    except ValueError:
        return True
    if any_port:
        return sender.hostname is None or sender.hostname not in (it.hostname for it in own)
    return sender.netloc not in (it.netloc for it in own)


def first_value(request: Request, header: str) -> str:
    """Of a header to which each proxy adds a value, the one nearest to the browser."""
    return request.headers.get(header, "").partition(",")[0].strip().lower()
