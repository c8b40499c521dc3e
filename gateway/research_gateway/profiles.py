"""What the chart tells the gateway about the profiles, so that the form can offer them by name."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter

from research_core.api.base import Model


class ProfileSummary(Model):
    namespaces: list[str] = []
    """The namespaces that may use it. Empty: all."""
    servers: dict[str, str] = {}
    """Each MCP server's description, by its name."""


Profiles = Mapping[str, ProfileSummary]


def load_profiles(path: Path) -> Profiles:
    return TypeAdapter(dict[str, ProfileSummary]).validate_json(path.read_bytes())


def open_to(namespace: str, profiles: Profiles) -> Profiles:
    return {name: it for name, it in profiles.items() if not it.namespaces or namespace in it.namespaces}
