"""Find the date that a page gives itself. A wrong date is worse than none, so nothing is guessed.

That rules out htmldate, which falls back on any date in the text, the address or the copyright line.
"""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice

from research_core.prose.scripts import fold
from research_runner.tools.extract.html.elements import Element
from research_runner.tools.extract.html.metadata import Metadata, types_of
from research_runner.tools.extract.html.page import Block, Page
from research_runner.tools.extract.html.parts import Parts
from research_runner.tools.extract.html.written_dates import first_date

_PUBLISHED_META = re.compile(
    r"(?:(?:og:)?article[:.]|og:|parsely-|sailthru\.|dc[.:]|dcterms[.:]|prism\.|citation_)?"
    r"(?:(?:date[-_.]?)?(?:published|issued|created)(?:[-_](?:time|at|date))?|date|online_date"
    r"|(?:original)?pub(?:lish|lication)?[-_]?date)"
)
_MODIFIED_META = re.compile(r"article:modified_time|og:updated_time|(?:dc|dcterms)\.(?:date\.)?modified")
# The dates of these belong to something other than the page.
_OTHER_THING = re.compile("WebSite|Organization|Person|Comment|Review|Book|Movie|Product|.*(?:Object|Event)")
_PUBLISHED = (
    r"(?:first |originally )?published|posted|written|submitted|asked|issued|publication date|date"
    r"|veroffentlicht|datum|publiee?|publicad[oa]|pubblicato|gepubliceerd|опубликовано"
    r"|发布(?:时间|日期)?|公開日?|投稿日|입력"
)
_MODIFIED = (
    r"(?:last )?(?:updated?|modified|edited|revised|reviewed)|(?:zuletzt )?aktualisiert|stand|mise? a jour"
    r"|actualizad[oa]|atualizad[oa]|aggiornato|обновлено|(?:最終)?更新(?:日|时间)?"
)
_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\W{1,3})?"
_THEN = rf"(?: (?:on|at|am|le|el|em|il|op))?\W{{0,4}}{_WEEKDAY}"
_AFTER_PUBLISHED = re.compile(rf"(?:^|[|·•–—,] ?)\W*(?:{_PUBLISHED})(?: (?:by|in) .{{1,60}})?{_THEN}\Z")
_AFTER_MODIFIED = re.compile(rf"(?:^|[|·•–—,] ?|page (?:was )?)\W*(?:{_MODIFIED})(?: by .{{1,60}})?{_THEN}\Z")
_AFTER_AUTHOR = re.compile(r"(?:by|von|par|por) .{2,80}(?:[,|·•–—-]| on) ?" + _WEEKDAY)
_AFTER_A_NAME = re.compile(r"[^:]{1,60}(?:[,–—-]| (?:commented|wrote|opened this \w+)(?: on)?) ?" + _WEEKDAY)
_AFTER_NOTHING = re.compile(rf"(?:.{{1,60}}[|·•])?\W*{_WEEKDAY}")
_ENDS_THE_LINE = re.compile(
    r"\W*(?:(?:at |um |a |as |t)?\d\d?[:h]\d\d.{0,30}|(?:by|von|par|por) .*)?| ?[|·•].*"
)
_NOT_ITS_DATE = re.compile(r"\b(?:today|now|current|clock|event|calendar|deadline|expir\w+|masthead)\b")
_ELSEWHERE = re.compile(r"\b(?:comments?|related|reviews?|teaser|sidebar|recommended)\b")
_BYLINE = re.compile(r"\b(?:byline|dateline|published|pubdate|posted|(?:post|entry|article) (?:date|meta))\b")
_EVENT = re.compile("born|died|founded|opened|established|released?|deadline|when|starts?|ends?")
_IN_A_SENTENCE = re.compile(r"\b(?:who|which|since|until|born)\b")
_LONGEST_LINE = 160
_NEAR = 8  # blocks below the headline
_PLACEHOLDERS = (date(1900, 1, 1), date(1969, 12, 31), date(1970, 1, 1))


def published(page: Page, parts: Parts, today: date, *, is_thread: bool = False) -> date | None:
    """When the page was published or, failing that, when it says that it was last changed."""
    lines = list(_near_the_headline(page, parts, is_thread=is_thread))
    first = [
        _declared(page.metadata, "datePublished", _PUBLISHED_META),
        _bylines(lines, today, is_thread=is_thread),
    ]
    changed = [_declared(page.metadata, "dateModified", _MODIFIED_META), _updates(page, lines, parts)]
    # A wiki's page may have been created years before its present text was written.
    is_wiki = "wiki" in page.metadata.meta.get("generator", "").lower()
    days = (day for source in (changed if is_wiki else first + changed) for day in source)
    # It may be tomorrow already where the page was written.
    return next((day for day in days if day <= today + timedelta(1) and day not in _PLACEHOLDERS), None)


def has_byline(page: Page, parts: Parts) -> bool:
    """Whether a day of publication stands by the headline, as on an article and on no manual."""
    return any(_bylines(list(_near_the_headline(page, parts, is_thread=False)), date.max))


def _declared(metadata: Metadata, name: str, meta: re.Pattern[str]) -> Iterator[date]:
    things = [it for it in metadata.things if not any(map(_OTHER_THING.fullmatch, types_of(it)))]
    stories = [thing for thing in things if isinstance(thing.get("headline"), str)]
    if len({story["headline"] for story in stories}) > 1:  # the page lists other stories
        things = stories = [story for story in stories if story["headline"][:30] in metadata.title]
    values = [thing.get(name) for thing in (*stories, *things)]
    names = sorted(filter(meta.fullmatch, metadata.meta), key=lambda name: "pub" not in name)
    values += [metadata.meta[name] for name in names]
    values += islice((value for prop, value, at in metadata.dated if name in prop and _is_own(at)), 1)
    return (found[0] for value in values if isinstance(value, str) and (found := first_date(value)))


def _is_own(element: Element) -> bool:
    """Whether microdata speaks of the page, and not of a teaser or of a book that it reviews."""
    around = list(islice(element.lineage(), 12))
    kind = next((it.item_type for it in around if it.item_type), "")
    is_aside = any(it.tag == "aside" for it in around)
    return not (is_aside or _OTHER_THING.fullmatch(kind) or _is_named(element, _ELSEWHERE))


def _near_the_headline(page: Page, parts: Parts, *, is_thread: bool) -> Iterator[tuple[Block, bool]]:
    """The short lines around the headline, each with whether it comes below it."""
    own = ("", "byline", "comment") if is_thread else ("", "byline")
    blocks = list(islice((block for block in page.blocks if parts.of(block) in own), 300))
    headings = [at for at, block in enumerate(blocks) if block.kind == "heading"]
    title = page.metadata.title
    headline = min(
        headings,
        key=lambda at: (blocks[at].marker != "# ", blocks[at].is_links, blocks[at].text not in title),
        default=-1,
    )
    for block in blocks[headline + 1 : headline + 1 + _NEAR]:
        if block.kind == "heading" and block.is_links:
            break  # a list of other pages, each with a date of its own
        if block.kind == "heading" and not is_thread and len(block.text) < 40:
            break  # a section, such as a release in a change log; a subtitle is longer
        if len(block.text) <= _LONGEST_LINE and block.kind in ("text", "item"):
            yield block, True
    for block in blocks[max(0, headline - 3) : max(0, headline)]:
        if len(block.text) <= _LONGEST_LINE:
            yield block, False


def _bylines(lines: list[tuple[Block, bool]], today: date, *, is_thread: bool = False) -> Iterator[date]:
    for (previous, _), (block, is_below) in zip([(None, False), *lines], lines, strict=False):
        written = first_date(block.text)
        found = first_date(block.time) or written
        _, before, after = written or (None, "", "")
        if _AFTER_MODIFIED.search(before):  # the day of publication may follow
            found = written = first_date(after)
            _, before, after = written or (None, "", "")
        if not found or _is_named(block.element, _NOT_ITS_DATE):
            continue
        if not before and is_below and previous and _is_a_label(previous):
            before = f"{fold(previous.text).rstrip(':')}: "
        is_byline = _is_named(block.element, _BYLINE) and not _IN_A_SENTENCE.search(before)
        if _AFTER_MODIFIED.search(before):
            continue
        if _AFTER_PUBLISHED.search(before) and _ENDS_THE_LINE.fullmatch(after):
            is_a_field = re.search(r"dat(?:e|um)\W*\Z", before) and "publi" not in before
            if is_byline or is_thread or not is_a_field:  # "Date:" may be an event's
                yield found[0]
        elif is_byline or (is_below and _AFTER_AUTHOR.fullmatch(before) and _ENDS_THE_LINE.fullmatch(after)):
            yield found[0]
        elif abs((found[0] - today).days) > 1 and (is_below or _in_an_article(block)):
            is_alone = _AFTER_NOTHING.fullmatch(before) and _ENDS_THE_LINE.fullmatch(after)
            is_signed = block.time and _ENDS_THE_LINE.fullmatch(after) and _AFTER_A_NAME.fullmatch(before)
            is_relative = not written and len(block.text) < 80 and not re.search(r"\.$|: ", block.text)
            if block.kind == "text" and ((is_alone or is_signed) if written else is_relative):
                yield found[0]


def _is_a_label(block: Block) -> bool:
    """Whether a block is a label such as "Founded", to which a date in the next block belongs."""
    return block.element.tag == "dt" or block.text.endswith(":") or bool(_EVENT.fullmatch(block.text.lower()))


def _updates(page: Page, lines: list[tuple[Block, bool]], parts: Parts) -> Iterator[date]:
    last = (block for block in page.blocks[-30:] if parts.of(block) not in ("comment", "aside", "hidden"))
    for block in (*(block for block, _ in lines), *last):
        found = first_date(block.text) if len(block.text) <= _LONGEST_LINE else None
        if found and block.kind != "row" and _AFTER_MODIFIED.search(found[1]):
            yield found[0]
        elif found and block.kind == "text" and not (parts.of(block) or block.linked):
            is_labelled = re.match(r"\W*(?:published|posted)\b", found[1])
            if is_labelled and _AFTER_PUBLISHED.search(found[1]):
                yield found[0]


def _is_named(element: Element, names: re.Pattern[str]) -> bool:
    return any(names.search(it.names) for it in islice(element.lineage(), 4))


def _in_an_article(block: Block) -> bool:
    return any(it.tag == "article" for it in islice(block.element.lineage(), 5))
