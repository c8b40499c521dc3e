"""A published report, as a format's writer is given it. The report and its evidence are both untrusted."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from research_core.api.evidence import Evidence
from research_core.report.reader.stored import read_stored
from research_core.report.tree import Report


@dataclass(frozen=True)
class Publication:
    title: str
    markdown: str
    evidence: Evidence

    @cached_property
    def tree(self) -> Report:
        """The tree that was published. Release 0.1.0 published none, and a trimmed copy may lack it."""
        tree = self.evidence.tree
        if tree and tree.sha256 == sha256(self.markdown.encode(errors="replace")).hexdigest():
            return tree
        return read_stored(self.markdown, self.evidence)
