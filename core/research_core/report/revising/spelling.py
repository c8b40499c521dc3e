"""Keep the very bytes of the sections that a revision left alone.

Release 0.1.0 published a model's own Markdown, whose line breaks and bullets today's writer spells otherwise.
It also listed the sources that it did not cite.
"""

from hashlib import sha256
from itertools import pairwise

from markdown_it import MarkdownIt

from research_core.api.evidence import Evidence
from research_core.report import publishing
from research_core.report.publication import Publication
from research_core.report.tree import Report, Section
from research_core.report.writers import markdown


def as_published(text: str, evidence: Evidence, earlier: Publication) -> tuple[str, Evidence]:
    """The new report and its evidence, with each section that says the same as the earlier one had it."""
    old, pieces = earlier.tree.sections, _in_sections(earlier.markdown)
    if not (evidence.tree and old and len(pieces) == len(old)):
        return text, evidence
    spelled = {_written(it): piece for it, piece in zip(old, pieces, strict=True) if not it.lists_sources}
    sections, was = list(evidence.tree.sections), earlier.evidence
    is_same_list = [it.id for it in was.sources] == [it.id for it in evidence.sources]
    is_same_list &= sections[-1:] == [publishing.list_of_sources(was.sources, was.claims)]
    if is_same_list and old[-1].lists_sources:
        sections[-1], spelled[_written(old[-1])] = old[-1], pieces[-1]
    text = "\n\n".join(spelled.get(written, written) for written in map(_written, sections)) + "\n"
    report = Report(sections=sections, sha256=sha256(text.encode()).hexdigest())
    return text, evidence.model_copy(update={"tree": report})


def _written(section: Section) -> str:
    return markdown.write(Report(sections=[section]))


def _in_sections(text: str) -> list[str]:
    tokens, lines = MarkdownIt("commonmark", {"html": False}).enable("table").parse(text), text.split("\n")
    starts = [it.map[0] for it in tokens if it.type == "heading_open" and it.level == 0 and it.map]
    pieces = ("\n".join(lines[start:end]).strip("\n") for start, end in pairwise([0, *starts, len(lines)]))
    return [piece for piece in pieces if piece.strip()]
