"""The API keys, which come from the environment and are kept out of logs, messages and what is stored."""

import os
import re
from base64 import b64encode
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from research_core.api.profile import KEY_VARIABLES, RunnerProfile
from research_core.api.reasons import Reason
from research_core.logs import hide
from research_runner.errors import RunFailed

# What guides tell people to give a local server that checks no key: `lm-studio`, `sk-no-key-required`.
_PLACEHOLDER = re.compile(
    r"(?:(?:sk|api|key|token|no|not|none|empty|needed|required|used|unused|dummy|fake|placeholder|your|here"
    r"|local|ollama|lm|studio|llama|cpp|vllm|abc123)[-_. ]?){1,6}",
    re.IGNORECASE,
)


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
