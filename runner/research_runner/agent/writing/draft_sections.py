"""A draft's Markdown, cut at its main headings so that sections can be added to or replaced."""

import re
from dataclasses import dataclass

from research_core.prose.scripts import fold

_LANDMARK = re.compile(r"^(?:```|~~~|(#{1,2}) +(.*))", re.MULTILINE)
_BREAK = re.compile(r"\n[ \t]*\n")
_SHORTEST_REPEAT = 40  # characters


@dataclass
class DraftSection:
    heading: str
    """The whole line; empty for the text before the first."""
    body: str

    @property
    def name(self) -> str:
        return name_of(self.heading)

    @property
    def text(self) -> str:
        return f"{self.heading}\n\n{self.body}".strip()


def name_of(heading: str) -> str:
    """What stays the same when a model copies a heading, and changes its case, number or markup."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"^[#*\s]*\d+[.)]\s", "", fold(heading))))


def split(markdown: str) -> list[DraftSection]:
    sections, heading, start, is_fenced = [], "", 0, False
    for landmark in _LANDMARK.finditer(markdown):
        is_fenced ^= not landmark[1]
        if landmark[1] and not is_fenced:
            sections.append(DraftSection(heading, markdown[start : landmark.start()].strip()))
            heading, start = landmark[0].strip(), landmark.end()
    sections.append(DraftSection(heading, markdown[start:].strip()))
    return [section for section in sections if section.text]


def join(sections: list[DraftSection]) -> str:
    return "\n\n".join(section.text for section in sections)


def only_new(text: str, draft: str) -> str:
    """Without the paragraphs that the draft already has. It is left whole if it holds code."""
    if "```" in text:
        return "" if text in draft else text
    paragraphs = [it for it in _BREAK.split(text) if len(it) < _SHORTEST_REPEAT or it.strip() not in draft]
    is_new = any(it.strip() not in draft and not it.startswith("#") for it in paragraphs)
    return "\n\n".join(paragraphs).strip() if is_new else ""
