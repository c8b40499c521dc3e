"""A report as PDF, typeset by Typst.

`content` turns the report into JSON, and report.typ lays that out, so a report's text is only ever data.
`process` runs Typst in a child process, which gives its memory back when it ends.
"""

from research_core.report.publication import Publication
from research_core.report.writers.pdf.content import content
from research_core.report.writers.pdf.process import typeset


def export(publication: Publication) -> bytes:
    return typeset(content(publication))
