"""A draft's Markdown, cut at its main headings so that sections can be added to or replaced."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from research_core.prose.scripts import fold
from research_runner.passages.headings import headings

_BREAK = re.compile(r"\n[ \t]*\n")
_SHORTEST_REPEAT = 40  # characters


@dataclass(eq=False)
class DraftSection:
    heading: str
    """The heading's whole line. It is empty for the text before the first heading."""
    body: str

    @property
    def name(self) -> str:
        return name_of(self.heading)

    @property
    def title(self) -> str:
        return self.heading.lstrip("# ")

    @property
    def text(self) -> str:
        return f"{self.heading}\n\n{self.body}".strip()


def name_of(heading: str) -> str:
    """A heading without its case, number and markup, which a model may change when it copies it."""
    unnumbered = re.sub(r"^[#*\s]*\d+[.)]\s", "", fold(heading))
    return " ".join(re.findall(r"[^\W_]+[+#]*", unnumbered))  # C, C++ and C# are three names


def by_name(sections: Iterable[DraftSection]) -> dict[tuple[str, int], DraftSection]:
    """The sections by name, and by their order among those that share a name."""
    counts, named = Counter[str](), {}
    for section in sections:
        named[section.name, counts[section.name]] = section
        counts[section.name] += 1
    return named


def split(markdown: str) -> list[DraftSection]:
    sections, heading, start = [], "", 0
    for found in (it for it in headings(markdown) if len(it[1]) <= 2):
        sections.append(DraftSection(heading, markdown[start : found.start()].strip()))
        heading, start = found[0].strip(), found.end()
    sections.append(DraftSection(heading, markdown[start:].strip()))
    return [section for section in sections if section.text]


def main_titles(sections: Iterable[DraftSection]) -> list[str]:
    return [it.title for it in sections if it.heading.startswith("## ")]


def join(sections: list[DraftSection]) -> str:
    return "\n\n".join(section.text for section in sections)


def only_new(text: str, draft: str) -> str:
    """The text without the paragraphs that the draft already has. Text that holds code is not split."""
    if "```" in text:
        return "" if text in draft else text
    paragraphs = [it for it in _BREAK.split(text) if len(it) < _SHORTEST_REPEAT or it.strip() not in draft]
    is_new = any(it.strip() not in draft and not it.startswith("#") for it in paragraphs)
    return "\n\n".join(paragraphs).strip() if is_new else ""
