"""The API keys, which come from the environment and are kept out of every log and message."""

import os
from urllib.parse import urlsplit

from research_core.api.profile import KEY_VARIABLES, RunnerProfile
from research_core.api.reasons import Reason
from research_core.logs import hide
from research_runner.errors import RunFailed


def key(path: str) -> str | None:
    """The key for the settings at this path of the profile."""
    found = os.environ.get(KEY_VARIABLES[path], "").strip()  # a Secret made from a file ends in a newline
    hide(found)
    return found or None


def model_key(profile: RunnerProfile, path: str) -> str | None:
    """A model with no key of its own shares `model`'s, unless that would send it to another server."""
    own, main = profile.models_in_use()[path], profile.model
    is_same_server = urlsplit(own.base_url)[:2] == urlsplit(main.base_url)[:2]
    shares = own.api_key_secret == main.api_key_secret if own.api_key_secret else is_same_server
    found = key(path) or (key("model") if shares else None)
    if found and not (found.isascii() and found.isprintable()):
        raise RunFailed(Reason.MODEL_REFUSED, f"The API key of {path} holds characters that no key has.")
    return found
