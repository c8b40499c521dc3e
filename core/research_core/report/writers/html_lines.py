"""A line of a report as HTML, with each citation a button that opens its claim."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup, escape

from research_core.api.evidence import Claim
from research_core.report.labels import is_inferred
from research_core.report.quoting import is_web_url
from research_core.report.tree import Block, Inline
from research_core.report.writers.html_cards import Cards
from research_core.report.writers.html_markup import element
from research_core.text import clean

_BUTTON = Markup(
    '<button type="button" class="{}" popovertarget="{}" aria-label="{}" lang="en">{}</button>',
)
# The stylesheet shows the number on paper. It is not text, so that it is never copied or searched.
_NUMBER = Markup('<span class="claim-number {}" data-number="{}"></span>')
_STYLE_TAGS = {"emphasis": "em", "strong": "strong", "strike": "s"}
_WORDS_BEFORE_A_MARK = 120  # characters


@dataclass(frozen=True)
class LooseMark:
    """An `unsupported` mark whose claim is not in the evidence."""

    id: str
    words_before: str


class Lines:
    """Writes a report's lines, which it must be given in order.

    `claims` are by id. Those that failed, and those in `linked`, get an anchor for links to lead to.
    """

    def __init__(
        self, blocks: Sequence[Block], claims: Mapping[int, Claim], cards: Cards, linked: Container[int] = ()
    ) -> None:
        self._claims, self._cards, self._linked = claims, cards, linked
        self._marked: set[int | None] = set()
        self._with_id: set[int] = set()
        self._buttons_left = dict.fromkeys(claims, 0)
        for inline in (it for block in blocks for it in block.all_inlines()):
            if inline.kind in ("citation", "mark") and inline.claim in self._buttons_left:
                self._buttons_left[inline.claim] += 1
        self._recent_words = ""
        self.placed = {number for number, count in self._buttons_left.items() if count}
        """The claims that a citation or a mark opens."""
        self.loose: set[int] = set()
        """The sources of citations whose claim is not in the evidence."""
        self.loose_marks: list[LooseMark] = []

    def html(self, inlines: Sequence[Inline]) -> Markup:
        parts, self._recent_words = [], ""
        for number, group in groupby(self._with_outlined_claim(inlines), key=lambda pair: pair[0]):
            html = self._styled([inline for _, inline in group])
            if number is not None and is_inferred(self._claims[number]):
                html = element("span", html, {"class": "inference"})
            if number is not None and self._has_place(number):
                id = number not in self._with_id and f"place-{number}"
                is_sound = self._claims[number].verdict != "unsupported"
                html = element("span", html, {"class": "place sound" if is_sound else "place", "id": id})
                self._with_id.add(number)
            parts.append(html)
        return Markup().join(parts)

    def _has_place(self, number: int) -> bool:
        return self._claims[number].verdict == "unsupported" or number in self._linked

    def _with_outlined_claim(self, inlines: Sequence[Inline]) -> Iterator[tuple[int | None, Inline]]:
        """Each inline, with the failed, inferred or linked claim that it stands in."""
        last = {inline.claim: at for at, inline in enumerate(inlines)}
        number = None
        for at, inline in enumerate(inlines):
            # In a report without a tree, the spaces and stops inside a claim belong to none.
            if inline.claim is not None or at > last.get(number, -1):
                number = inline.claim
            if number in self.placed and (self._has_place(number) or is_inferred(self._claims[number])):
                yield number, inline
            else:
                yield None, inline

    def _styled(self, inlines: Sequence[Inline]) -> Markup:
        parts = []
        for styles, group in groupby(inlines, key=lambda inline: inline.styles):
            html = Markup().join(map(self._inline, group))
            for style in reversed(dict.fromkeys(styles)):
                html = element(_STYLE_TAGS[style], html)
            parts.append(html)
        return Markup().join(parts)

    def _inline(self, inline: Inline) -> Markup:
        claim = None if inline.claim is None else self._claims.get(inline.claim)
        match inline.kind:
            case "citation" | "mark":
                return self._button(inline, inline.claim or 0, claim) if claim else self._loose(inline)
            case "label":
                return element("span", str(inline.source), {"class": "source-id"})
            case "break":
                return Markup("<br>\n")
        self._recent_words = (self._recent_words + inline.text)[-_WORDS_BEFORE_A_MARK:]
        html = escape(clean(inline.text))
        if claim and claim.verdict == "unsupported" and inline.claim not in self._marked and html.strip():
            html = element("mark", html, {"class": "doubt"})
        if inline.kind == "link" and is_web_url(url := clean(inline.url or "")):
            return element("a", html, {"href": url, "rel": "noopener noreferrer nofollow"})
        return element("code", html) if inline.kind in ("code", "math") else html

    def _button(self, inline: Inline, number: int, claim: Claim) -> Markup:
        card = self._cards.opened_by(number, inline.source)
        if inline.kind == "mark":
            self._marked.add(number)  # the highlight ends here, before the full stop
            html = _BUTTON.format("flag", card, "unsupported: show why", "unsupported")
        else:
            name = f"Source {inline.source}, {claim.verdict}{', inferred' * is_inferred(claim)}"
            style = f"cite {claim.verdict}"
            if claim.unchecked:
                name, style = f"{name}, unchecked", f"{style} unchecked"
            html = _BUTTON.format(style, card, name, inline.source)
        self._buttons_left[number] -= 1
        if self._buttons_left[number]:
            return html
        if is_inferred(claim):
            html += _BUTTON.format("inferred", f"claim-{number}", "inferred: show why", "inferred")
        return html + _NUMBER.format(claim.verdict, number)

    def _loose(self, inline: Inline) -> Markup:
        if inline.kind == "citation":
            self.loose.add(source := inline.source or 0)
            return _BUTTON.format("cite", f"source-{source}", f"Source {source}", source)
        is_cut = len(self._recent_words) == _WORDS_BEFORE_A_MARK
        mark = LooseMark(f"mark-{len(self.loose_marks) + 1}", "…" * is_cut + self._recent_words)
        self.loose_marks.append(mark)
        return element("span", "unsupported", {"class": "flag", "id": mark.id, "lang": "en"})
