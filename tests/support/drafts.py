"""Drafts for Hypothesis to draw, whose statements are known without a parser."""

from dataclasses import dataclass
from itertools import count

from hypothesis import strategies as st

URLS = {"https://a.example/": 1, "https://b.example/": 2}

# As written, and as shown.
_PHRASES = [
    *((text, text) for text in ("plain words", "the VW ID. Buzz", "U.S. Steel", "a < b & c", "5 * 3", "a_b")),
    *((text, text) for text in ("code [404] here", "x[1] there", "$5 and $6", r"\(x_i\)", "List<T>", "#1")),
    ("`a[1]. B`", "a[1]. B"),
    ("10<sup>6</sup> cells", "10⁶ cells"),
    ("*so* ~~not~~ it", "so not it"),
    ("これは*「重要」*です", "これは「重要」です"),
]


@dataclass(frozen=True)
class Statement:
    text: str
    sources: tuple[int, ...]


@dataclass
class Written:
    markdown: str
    statements: list[Statement]


class _Author:
    def __init__(self, draw):
        self.draw, self.serial, self.statements = draw, count(1000), []

    def choose(self, *options):
        return self.draw(st.sampled_from(options))

    def some(self, make):
        return [make() for _ in range(self.choose(1, 2, 3))]

    def statement(self, place, *, must_cite=False):
        written, shown = self.choose(*_PHRASES)
        sources = self.choose((1,), (1, 2), *([] if must_cite else [()]))
        start = f"Fact {next(self.serial)} {'| ' * (place == 'row')}is all about"
        cites, stop = "".join(f"[{it}]" for it in sources), "." * (place == "sentence")
        markdown = f"{start} {written} today {cites}".rstrip() + stop
        self.statements.append(Statement(f"{start} {shown} today{stop}", sources))
        return markdown

    def paragraph(self, *, in_item=False):
        sentences = self.some(lambda: self.statement("sentence", must_cite=in_item))
        if self.choose(False, True):
            first = self.draw(st.integers(0, len(sentences) - 1))
            sentences[first] = sentences[first].replace(*self.choose(("Fact", "**Fact"), ("all", "**all")))
            last = self.draw(st.integers(first, len(sentences) - 1))
            sentences[last] = self.choose(f"{sentences[last]}**", sentences[last].replace("today", "today**"))
        return "".join(self.choose(" ", " ", "\n", "  \n") + it for it in sentences).lstrip()

    def items(self, depth=0):
        bullet = self.choose("- ", "1. ")

        def item():
            text = self.paragraph(in_item=True)
            below = f"\n{self.items(depth + 1)}" if depth < 2 and self.choose(False, False, True) else ""
            return bullet + (text + below).replace("\n", "\n" + " " * len(bullet))

        return "\n".join(self.some(item))

    def quote(self):
        return "> " + self.choose(self.paragraph, self.items)().replace("\n", "\n> ")

    def heading(self):
        return f"{self.choose('##', '###')} {self.statement('heading', must_cite=True)}"

    def table(self):
        return "\n".join(["| A | B |\n|-|-:|", *self.some(lambda: f"| {self.statement('row')} |")])

    def block(self):
        return self.choose(self.paragraph, self.items, self.quote, self.heading, self.table)()


@st.composite
def drafts(draw):
    author = _Author(draw)
    return Written("\n\n".join(author.some(author.block)), author.statements)
