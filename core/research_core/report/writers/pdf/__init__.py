"""A report as PDF, typeset by Typst.

`process` starts `engine` as a child process. There `content` turns the report into JSON, and report.typ lays
that out, so a report's text is only ever data.
"""

from research_core.report.writers.pdf.process import export

__all__ = ["export"]
