"""Find a draft's statements, and give each its id and its citations."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from research_core.prose.scripts import length_in_words
from research_core.report.reader import placing
from research_core.report.reader.line import Cite, Line
from research_core.report.reader.markdown import Node

SHORTEST_SENTENCE, _SHORTEST_HEADING = 3, 6  # words
LONGEST_CONTEXT, _LONGEST_HEADER = 250, 1000  # characters


@dataclass(frozen=True)
class DraftClaim:
    """A sentence, list item or table row that has not been checked yet."""

    id: int
    """Cited claims count from 1, and those that cite nothing from -1."""
    text: str
    sources: tuple[int, ...]
    unfetched: tuple[str, ...]
    """URLs that it links to but that the run never read."""
    columns: str | None
    context: str = ""
    """The sentence or heading before it, which its "it" or "this" may mean."""
    is_prose: bool = True
    """Whether it is a whole sentence, and no heading, row, lead-in or scrap."""
    namesake: int = 0
    """Tells apart claims that have the same words in different contexts. It is 0 for the first."""

    @property
    def is_cited(self) -> bool:
        return bool(self.sources or self.unfetched)


def heading_is_a_statement(text: str, level: int | None, *, is_cited: bool) -> bool:
    """A short heading is a label, and so is the title, unless a citation shows that a fact is meant."""
    words, is_title = length_in_words(text), level == 1
    if is_cited and (is_title or (words >= SHORTEST_SENTENCE and any(map(str.isdigit, text)))):
        return True
    return words >= _SHORTEST_HEADING and not is_title


class ClaimFinder:
    """Collects the claims of a tree of blocks, moving stray citations to the words that they belong to."""

    def __init__(self) -> None:
        self.statements: list[DraftClaim] = []
        """In the order of the text, whether they cite or not."""
        self._cited = 0
        self._heading = ""
        """The last heading's text, until a paragraph has followed it."""
        self._contexts: defaultdict[str, dict[str, int]] = defaultdict(dict)
        """By a claim's text, a number for each context that it has had."""

    def visit(self, blocks: list[Node[Line]], *, in_item: bool = False) -> None:
        placing.attach_lone_citations(blocks)
        for block in blocks:
            if block.kind == "paragraph":
                self._paragraph(block.lines[0], in_item)
            elif block.kind == "heading":
                self._heading = block.lines[0].text if block.number != 1 else ""
                if heading_is_a_statement(
                    block.lines[0].text, block.number, is_cited=bool(block.lines[0].cites)
                ):
                    self._whole(block.lines, None)
                else:
                    block.lines[0].cites.clear()
            elif block.kind == "table":
                self._table(block)
            else:
                self.visit(block.children, in_item=block.kind == "item")
        # An item or a quote that held only a citation is now empty.
        blocks[:] = [it for it in blocks if it.lines or it.children or it.kind in ("code", "math", "rule")]

    def _table(self, table: Node[Line]) -> None:
        header, *rows = table.children
        shared = placing.distinct([cite for cell in header.lines for cite in cell.cites])
        for cell in header.lines:
            cell.cites.clear()
        # Cut short, because every row's claim holds a copy.
        columns = " | ".join(cell.text for cell in header.lines)[:_LONGEST_HEADER]
        for row in rows:
            placing.cite_all(row, shared)
            self._whole(row.lines, columns)

    def _whole(self, cells: Sequence[Line], columns: str | None) -> None:
        cites = [cite for cell in cells for cite in cell.cites]
        text = " | ".join(cell.words(0, len(cell.text)) for cell in cells if cell.text)
        if not placing.has_words(text):
            for cell in cells:
                cell.cites.clear()
        else:
            last = next(cell for cell in reversed(cells) if cell.text or cell.cites)
            claim = self._add(text, cites, columns, is_prose=False)
            last.mark_offsets[claim] = len(last.text)
            for cell in cells:
                cell.claims.append((0, len(cell.text), claim))

    def _paragraph(self, line: Line, in_item: bool) -> None:
        spans = placing.sentences_of(line)
        if not spans:
            line.cites.clear()
            return
        groups = placing.assign(line, spans)
        line.cites = [cite for group in groups for cite in group]
        # A citation in a list item covers the item up to that point.
        covered = max((at for at, cites in enumerate(groups) if cites), default=0) if in_item else 0
        start, before, self._heading = None, self._heading, ""
        for at, (span, cites) in enumerate(zip(spans, groups, strict=True)):
            start = span[0] if start is None else start
            if not cites and at < covered:
                continue
            text = line.words(start, span[1])
            is_a_sentence = length_in_words(text) >= SHORTEST_SENTENCE
            if cites or is_a_sentence or any(map(str.isdigit, text)):
                is_prose = is_a_sentence and text[-1] not in ":："
                claim = self._add(text, cites, None, before[-LONGEST_CONTEXT:], is_prose=is_prose)
                line.mark_offsets[claim] = max(
                    [placing.before_stop(line, span), *(cite.at for cite in cites)]
                )
                line.claims.append((start, span[1], claim))
            start, before = None, text

    def _add(
        self, text: str, cites: Sequence[Cite], columns: str | None, context: str = "", *, is_prose: bool
    ) -> int:
        self._cited += bool(cites)
        claim = self._cited if cites else self._cited - len(self.statements) - 1
        for cite in cites:
            cite.claim = claim
        sources = tuple(dict.fromkeys(cite.source for cite in cites if cite.source))
        unfetched = tuple(dict.fromkeys(cite.url for cite in cites if not cite.source))
        namesake = self._contexts[text].setdefault(context, len(self._contexts[text]))
        self.statements.append(
            DraftClaim(claim, text, sources, unfetched, columns, context, is_prose, namesake)
        )
        return claim
