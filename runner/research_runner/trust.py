"""The certificates that the runner trusts. Loading them takes longer than a handshake, so it is done once."""

import contextlib
import os
import ssl
import threading
from functools import cache

import httpx2


def ssl_context() -> ssl.SSLContext:
    """The system's, or those that SSL_CERT_FILE or SSL_CERT_DIR names. Raises OSError if there are none."""
    return _load(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


def load_in_background() -> None:
    """OpenSSL reads them without holding the interpreter's lock, so imports can go on meanwhile."""

    def load() -> None:
        with contextlib.suppress(OSError):  # whoever needs them says what is wrong
            ssl_context()

    threading.Thread(target=load, daemon=True).start()


@cache
def _load(*_settings: str | None) -> ssl.SSLContext:
    """httpx2 reads the settings itself. They are only the cache's key."""
    return httpx2.create_ssl_context()
