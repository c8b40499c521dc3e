"""A published report, as a format's writer is given it. The report and its evidence are both untrusted."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from research_core.api.evidence import Evidence
from research_core.prose import locales
from research_core.report.reader.stored import read_stored
from research_core.report.tree import Report


@dataclass(frozen=True)
class Publication:
    title: str
    markdown: str
    evidence: Evidence
    with_passages: bool = False
    """Whether a Word file, a PDF or a printed page ends with each claim's passages."""

    @cached_property
    def tree(self) -> Report:
        """The tree that was published. Release 0.1.0 published none, and a trimmed copy may lack it."""
        tree = self.evidence.tree
        if tree and tree.sha256 == sha256(self.markdown.encode(errors="replace")).hexdigest():
            return tree
        return read_stored(self.markdown, self.evidence)

    def says(self, line: str) -> bool:
        """Whether this is the whole text of one of the report's paragraphs or list items."""
        return " ".join(line.split()) in self._lines

    @cached_property
    def _lines(self) -> set[str]:
        blocks = (it for top in self.tree.blocks() for it in top.children or [top])
        return {" ".join("".join(it.text for it in block.all_inlines()).split()) for block in blocks}

    @cached_property
    def locale(self) -> locales.Locale:
        """The locale of the text that cites. The notices and the list of sources around it are in English."""
        sections = [section for section in self.tree.sections if not section.lists_sources]
        blocks = list(Report(sections=sections).blocks())
        citing = [block for block in blocks if any(it.kind == "citation" for it in block.all_inlines())]
        found = locales.of_most(block.prose() for block in citing or blocks)
        # A few terse claims may not tell their language, where the question and the other sentences do.
        wider = found if found.tag else locales.of_most([self.title, *(block.prose() for block in blocks)])
        headers = [row for block in blocks if block.kind == "table" for row in block.children[:1]]
        headings = [it.prose() for it in [*(it for it in blocks if it.kind == "heading"), *headers]]
        return locales.as_asked(wider if wider.script == found.script else found, self.title, headings)
