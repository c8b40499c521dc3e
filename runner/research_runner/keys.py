"""The API keys, which come from the environment and are kept out of logs, messages and what is stored."""

import os
import re
from base64 import b64encode
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlsplit

from research_core.api.profile import KEY_VARIABLES, RunnerProfile, token_variable
from research_core.api.reasons import Reason
from research_core.redaction import hide
from research_runner.errors import RunFailed

# What guides tell people to give a local server that checks no key: `lm-studio`, `sk-no-key-required`.
_PLACEHOLDER = re.compile(
    r"(?:(?:sk|api|key|token|no|not|none|empty|needed|required|used|unused|dummy|fake|placeholder|your|here"
    r"|local|ollama|lm|studio|llama|cpp|vllm|abc123)[-_. ]?){1,6}",
    re.IGNORECASE,
)
_NAMES_A_KEY = re.compile(
    r"key|token|secret|auth(?!or)|passw|credential|^(?:sig|signature|code)$", re.IGNORECASE
)
_RANDOM_RUN = re.compile(r"[A-Za-z0-9]{12,}")


def key(path: str) -> str | None:
    """The key for the settings at this path of the profile."""
    found = os.environ.get(KEY_VARIABLES[path], "").strip()  # a Secret made from a file ends in a newline
    if not _PLACEHOLDER.fullmatch(found):
        hide(found)
    return found or None


def hide_login(url: str | None) -> None:
    """Hide a URL's password, also in the form in which basic authentication sends it."""
    with suppress(ValueError):  # whoever uses the URL says what is wrong with it
        parts = urlsplit(url or "")
        if password := unquote(parts.password or ""):
            hide(password)
            hide(b64encode(f"{unquote(parts.username or '')}:{password}".encode()).decode())


def server_token(server: str, url: str) -> str | None:
    """An MCP server's bearer token. Hosted servers may take a key anywhere in the URL instead."""
    hide_login(url)
    parts = urlsplit(url)
    query = parse_qsl(parts.query)
    for name, value in query:
        if _NAMES_A_KEY.search(name):
            hide(value)
            hide(value.replace(" ", "+"))  # as it was typed
    if parts.username and not parts.password:
        hide(unquote(parts.username))
        hide(b64encode(f"{unquote(parts.username)}:".encode()).decode())
    for piece in [*map(unquote, parts.path.split("/")), *(value for _, value in query)]:
        if len(piece) >= 20 and any(not (it.isalpha() or it.isdigit()) for it in _RANDOM_RUN.findall(piece)):
            hide(piece)
    # A Secret may hold the whole header's value, or a file with the mark that Notepad puts first.
    typed = os.environ.get(token_variable(server), "").removeprefix("\ufeff").strip()
    hide(token := re.sub(r"(?i)^bearer\s+", "", typed))
    return token or None


def model_key(profile: RunnerProfile, path: str) -> str | None:
    """A model with no key of its own shares `model`'s, unless that would send it to another server."""
    own, main = profile.models_in_use()[path], profile.model
    is_same_server = urlsplit(own.base_url)[:2] == urlsplit(main.base_url)[:2]
    shares = own.api_key_secret == main.api_key_secret if own.api_key_secret else is_same_server
    hide_login(own.base_url)
    found = key(path) or (key("model") if shares else None)
    if found and not (found.isascii() and found.isprintable()):
        raise RunFailed(Reason.MODEL_REFUSED, f"The API key of {path} holds characters that no key has.")
    return found
