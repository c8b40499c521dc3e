"""A report as a tree (`tree`), with one `reader` of Markdown and one of the `writers` for each format."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from research_core.report.writers.html import STYLESHEET, render_page, render_report

__all__ = ["STYLESHEET", "render_page", "render_report"]


def __getattr__(name: str) -> Any:
    # The HTML writer needs Jinja, which the runner's image lacks and the plugin must not wait for.
    if name in __all__:
        return getattr(import_module("research_core.report.writers.html"), name)
    raise AttributeError(name)
