"""How long a report should be, and how long a text is."""

from dataclasses import dataclass

from research_core.prose.scripts import length_in_words

# The writer aims within the tolerance. A report is flagged only beyond the slack too, which allows for
# mending and for other ways to count.
_TOLERANCE, _SLACK = 0.1, 0.05


@dataclass(frozen=True)
class Length:
    aim: int
    least: float
    most: float

    @classmethod
    def about(cls, words: int) -> "Length":
        return cls(words, words * (1 - _TOLERANCE), words * (1 + _TOLERANCE))

    def holds(self, words: int, *, slack: bool = False) -> bool:
        margin = self.aim * _SLACK * slack
        return self.least - margin <= words <= self.most + margin


def count(markdown: str) -> int:
    """Count words as a word processor would: citations count, and the bars of a table do not."""
    return length_in_words(" ".join(it for it in markdown.split() if any(map(str.isalnum, it))))
