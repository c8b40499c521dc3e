"""Serve a folder of pages, and a search over them in SearXNG's JSON protocol."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from hack.demo.index import Index
from tests.support.serving import LocalServer


@contextmanager
def serve(folder: Path, host: str = "127.0.0.1") -> Iterator[str]:
    """Yield the site's URL, which is also the `url` of a searxng provider."""
    index = Index(folder)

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
                for hit in index.search(query)
            ]
            body = json.dumps({"query": query, "results": results, "unresponsive_engines": []}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """The runner's log already shows each request."""

    with LocalServer((host, 0), Handler) as server:
        url = f"http://{host}:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield url
        finally:
            server.shutdown()
