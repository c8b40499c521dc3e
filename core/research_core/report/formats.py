"""The formats in which the plugin and the gateway give a report."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from research_core.report.publication import Publication


class ExportError(Exception):
    """The report cannot be written in this format. The message says why, and what to do."""


@dataclass(frozen=True)
class Format:
    name: str
    """For `-o`. It is also the name of the module in `writers` whose `export` writes the format."""
    title: str
    extension: str
    media_type: str
    has_appendix: bool = False
    """Whether it holds the passages only on request."""

    def export(self, publication: "Publication") -> str | bytes:
        # Imported when used, so that no format's libraries slow the plugin's start.
        content: str | bytes = import_module(f"research_core.report.writers.{self.name}").export(publication)
        return content


# The first is the default.
FORMATS = [
    Format("markdown", "Markdown", "md", "text/markdown"),
    Format("html", "HTML", "html", "text/html"),
    Format(
        "docx",
        "Word",
        "docx",
        "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        has_appendix=True,
    ),
    Format("pdf", "PDF", "pdf", "application/pdf", has_appendix=True),
]
