"""Read HTML. `reader.py` has the whole flow."""

from research_runner.tools.extract.html.reader import read_html

__all__ = ["read_html"]
