"""The formats in which the plugin and the gateway give a report."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from research_core.report.publication import Publication


@dataclass(frozen=True)
class Format:
    name: str
    """For `-o`. It is also the name of the module in `writers` whose `export` writes the format."""
    title: str
    extension: str
    media_type: str

    def export(self, publication: "Publication") -> str | bytes:
        # Imported when used, so that no format's libraries slow the plugin's start.
        content: str | bytes = import_module(f"research_core.report.writers.{self.name}").export(publication)
        return content


# The first is the default.
FORMATS = [
    Format("markdown", "Markdown", "md", "text/markdown"),
    Format("html", "HTML", "html", "text/html"),
    Format("docx", "Word", "docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    Format("pdf", "PDF", "pdf", "application/pdf"),
]
