"""Serve a folder of pages, and a search over them in SearXNG's JSON protocol."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from hack.demo.index import Hit, Index, postgresql_pages
from tests.support.serving import LocalServer


@contextmanager
def serve(
    folder: Path, host: str = "127.0.0.1", *, port: int = 0, search: Callable[[str], list[Hit]] | None = None
) -> Iterator[str]:
    """Yield the site's URL, which is also the `url` of a searxng provider."""
    find = search or Index(postgresql_pages(folder)).search

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *args) -> None:
            super().__init__(*args, directory=str(folder))

        def do_GET(self) -> None:
            address = urlsplit(self.path)
            if address.path != "/search":
                super().do_GET()
                return
            query = parse_qs(address.query).get("q", [""])[0]
            results = [
                {"url": f"{url}/{hit.page}", "title": hit.title, "content": hit.snippet}
                for hit in find(query)
            ]
            body = json.dumps({"query": query, "results": results, "unresponsive_engines": []}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """The runner's log already shows each request."""

    with LocalServer((host, port), Handler) as server:
        url = f"http://{host}:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield url
        finally:
            server.shutdown()
