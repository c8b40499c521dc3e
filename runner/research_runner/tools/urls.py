"""The rules for URLs, which the runner shares with the plugin."""

from research_core.urls import MAX_URL_LENGTH, DomainRules, canonical, host_of

__all__ = ["MAX_URL_LENGTH", "DomainRules", "canonical", "host_of"]
