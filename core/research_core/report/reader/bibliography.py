"""Drop the model's own list of sources: code writes that section, from what was really fetched.

"Sources" may also head a real section, on sources of energy, say. So only what names works is dropped.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

from research_core.prose.scripts import fold, length_in_words
from research_core.report.reader.entries import entries, table_rows
from research_core.report.reader.line import Line, is_cited
from research_core.report.reader.markdown import Node

_NAMES = """sources?|references?|reference list|citations?|bibliography|works cited|footnotes|endnotes|
    further reading|quellen?(?:angaben?|verzeichnis)?|literatur(?:verzeichnis)?|referenzen|einzelnachweise|
    bibliogra(?:ph|f)i[ea]|fuentes?|referencias?|font[ei]s?|riferimenti|bronnen|referenties|källor|kilder|
    lähteet|źródła|zdroje|források|surse|kaynak(?:lar|ça)|sumber|referensi|daftar pustaka|nguồn|
    tài liệu tham khảo|источники|список (?:литературы|источников)|литература|ссылки|джерела|πηγές|מקורות|
    المصادر|المراجع|منابع|स्रोत|संदर्भ|แหล่งที่มา|(?:เอกสาร|แหล่ง)?อ้างอิง|(?:参考|资料|信息|引用)?来源|
    (?:參考|資料)?來源|参考(?:文献|资料|資料|链接)?|參考(?:文獻|資料)|引用(?:文献)?|出典|情報源|ソース|출처|
    참고 ?(?:문헌|자료)"""
_NAME = fold(re.sub(r"\n *", "", _NAMES))
_TITLE = re.compile(
    rf"[\W\d]{{0,6}}(?:(?:list of|key|cited|main|selected) )?(?:{_NAME})"
    rf"(?: (?:used|cited|consulted|consultadas|list|(?:and|&) (?:{_NAME}|links|notes)))?\W{{0,3}}"
)
_MAY_BE_A_TOPIC = re.compile(
    fold(
        r"[\W\d]{0,6}(?:(?:key|main|selected) )?(?:sources?|quellen?|fuentes?|font[ei]s?|bronnen|"
        "källor|kilder|lähteet|źródła|zdroje|források|surse|kaynaklar|sumber|nguồn|источники|джерела|πηγές|"
        "מקורות|المصادر|منابع|स्रोत|แหล่งที่มา|来源|來源|ソース)"
    )
    + r"\W{0,3}"
)
_COLUMN_OF_WORKS = re.compile(r"title|url|link|authors?|publisher|accessed", re.IGNORECASE)

Content = Literal["findings", "works", "neither"]


def without_sources(blocks: list[Node[Line]], titles: Mapping[int, str]) -> list[Node[Line]]:
    """`titles` are those of the sources, by number."""
    kept: list[Node[Line]] = []
    section: list[Node[Line]] = []  # under a title that names sources
    for block in blocks:
        is_next = section and block.kind == "heading" and (block.number or 0) <= (section[0].number or 6)
        if is_next or _is_title(block):
            kept += _findings(section, titles)
            section = []
        (section if section or _is_title(block) else kept).append(block)
    return _without_unnamed([*kept, *_findings(section, titles)])


def _findings(section: list[Node[Line]], titles: Mapping[int, str]) -> Iterator[Node[Line]]:
    """Nothing if it has none. Otherwise all of it but the lists of works, and what leads into them."""
    if not section:
        return
    title, *blocks = section
    name, *rest = entries(title)
    may_be_a_topic = _MAY_BE_A_TOPIC.fullmatch(fold(name.text)) is not None
    contents = [_content(block, titles, may_be_a_topic) for block in blocks]
    title_has_findings = any(it.is_finding(titles, may_be_a_topic=may_be_a_topic) for it in rest)
    if "findings" not in contents and not title_has_findings:
        return
    if title_has_findings or not rest:
        yield title
    for block, content, following in zip(blocks, contents, [*contents[1:], None], strict=False):
        if content == "findings" or (content == "neither" and (following != "works" or is_cited(block))):
            yield block


def _content(block: Node[Line], titles: Mapping[int, str], may_be_a_topic: bool) -> Content:
    if block.kind in ("code", "math"):
        return "works" if re.search(r"https?://|^\[\d|^@\w+\{", block.text, re.MULTILINE) else "findings"
    lines = [*entries(block), *table_rows(block)]
    if any(line.is_finding(titles, may_be_a_topic=may_be_a_topic) for line in lines):
        return "findings"
    header = block.children[0].lines if block.kind == "table" else []
    named = sum(line.names_a_source(titles) for line in lines)
    if (named and 2 * named >= len(lines)) or any(_COLUMN_OF_WORKS.fullmatch(it.text) for it in header):
        return "works"
    if block.kind in ("paragraph", "heading", "rule"):
        return "neither"
    says_something = len(lines) > 1 or any(length_in_words(line.text) > 1 for line in lines)
    return "findings" if may_be_a_topic and says_something else "works"


def _is_title(block: Node[Line]) -> bool:
    if block.kind not in ("heading", "paragraph"):
        return False
    first, *rest = entries(block)
    # "Sources: [1], [2]" cites the block above it, and is no title.
    return _TITLE.fullmatch(fold(first.text)) is not None and (bool(rest) or not first.cites)


def _without_unnamed(blocks: list[Node[Line]]) -> list[Node[Line]]:
    """Drop a list at the end that has the shape of sources, whatever its heading says."""
    start = len(blocks)
    while start and _is_list_of_sources(blocks[start - 1]):
        start -= 1
    if start == len(blocks) and len(blocks) > 2 and blocks[-2].kind == "heading":
        lines = list(entries(blocks[-1]))
        titles = len(lines) > 1 and all(entry.leads and not entry.is_sentence for entry in lines)
        if titles and any(is_cited(block) for block in blocks[:-2]):
            start -= 1
    if start in (0, len(blocks)):
        return blocks
    above = blocks[start - 1]
    is_label = above.kind == "paragraph" and not is_cited(above) and length_in_words(above.lines[0].text) < 4
    return blocks[: start - (above.kind == "heading" or is_label)]


def _is_list_of_sources(block: Node[Line]) -> bool:
    lines = list(entries(block))
    if len(lines) > 1 and not lines[0].cites and length_in_words(lines[0].text) < 4:
        lines = lines[1:]  # its title
    return block.kind != "heading" and bool(lines) and all(entry.is_reference for entry in lines)
