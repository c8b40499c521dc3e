"""The demo's three choices of model, each as a profile and the servers behind it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any

from hack.demo import manual, small_model, web
from hack.demo.console import DemoError, say

ENDPOINT_VARIABLES = ("OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_MODEL")
KEY_SECRET = {"name": "research-model", "key": "api-key"}


class Choice(StrEnum):
    SMALL = "small"
    SCRIPTED = "scripted"
    ENDPOINT = "endpoint"


def choose() -> Choice:
    """MODEL decides if it is set; otherwise a complete endpoint does."""
    missing = [name for name in ENDPOINT_VARIABLES if not os.environ.get(name)]
    asked = os.environ.get("MODEL")
    if not asked:
        if 0 < len(missing) < len(ENDPOINT_VARIABLES):
            say(f"Not using your endpoint: that would need {' and '.join(missing)} too")
        return Choice.SMALL if missing else Choice.ENDPOINT
    if asked not in tuple(Choice):
        raise DemoError(f"MODEL must be one of {', '.join(Choice)}, not {asked!r}.")
    if asked == Choice.ENDPOINT and missing:
        raise DemoError(f"MODEL=endpoint needs {' and '.join(missing)}.")
    return Choice(asked)


def prepare(choice: Choice) -> Choice:
    """Download what the choice needs, and return the choice that can be had."""
    if choice is not Choice.ENDPOINT:
        manual.prepare()
    if choice is Choice.SMALL:
        try:
            small_model.prepare()
        except DemoError as error:
            say(f"{error} Using the stand-in model instead.")
            return Choice.SCRIPTED
    return choice


def describe(choice: Choice) -> str:
    if choice is Choice.ENDPOINT:
        return f"The model is {os.environ['OPENAI_MODEL']}, researching the live web."
    if choice is Choice.SCRIPTED:
        return (
            "The model is a STAND-IN: a script that quotes the pages of PostgreSQL's manual that it is shown."
        )
    return (
        f"The model is {small_model.NAME} on this machine's CPU, researching PostgreSQL's manual."
        " It is real but tiny: expect minutes, and a rough report."
    )


@contextmanager
def serve(choice: Choice, host: str) -> Iterator[dict[str, Any]]:
    """Start the choice's servers on `host`, and yield the profile that uses them."""
    if choice is Choice.ENDPOINT:
        model = {"baseURL": os.environ["OPENAI_BASE_URL"], "name": os.environ["OPENAI_MODEL"]}
        model["api"] = os.environ.get("OPENAI_API") or "chat"
        yield {"model": {**model, "apiKeySecret": KEY_SECRET}, "search": {"provider": "ddgs"}}
        return
    with web.serve(manual.FOLDER, host) as site, _local_model(choice, host) as settings:
        yield {
            "search": {"provider": "searxng", "url": site},
            "fetch": {"allowPrivate": [f"{host}/32"]},
            "citations": {"judge": False},
            **settings,
        }


@contextmanager
def _local_model(choice: Choice, host: str) -> Iterator[dict[str, Any]]:
    if choice is Choice.SCRIPTED:
        from tests.support.model import StandInModel

        with StandInModel(host=host) as stand_in:
            yield {"model": {"baseURL": stand_in.url, "name": "stand-in"}}
        return
    with small_model.serve(host) as url:
        # Two cores read about 20 tokens a second, so the context and the steps decide how long this takes.
        yield {
            "model": {
                "baseURL": url,
                "name": small_model.NAME,
                "contextTokens": small_model.CONTEXT_TOKENS,
                "timeout": "10m",
                "parameters": {"temperature": 0, "max_tokens": 700},
            },
            "defaults": {"budget": {"steps": 4}},
        }
