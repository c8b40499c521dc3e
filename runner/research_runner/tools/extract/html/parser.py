"""Cut HTML into paragraphs, headings, list items, table rows and code, without building a tree."""

import re

from lxml import etree

from research_runner.tools.extract.html import marks
from research_runner.tools.extract.html.elements import Attributes, Element, classify
from research_runner.tools.extract.html.line import Line
from research_runner.tools.extract.html.page import Block, Page
from research_runner.tools.extract.html.styles import Styles
from research_runner.tools.extract.html.tables import Table, number
from research_runner.tools.extract.html.tabs import Tabs, opens_a_panel

_BLOCK_TAGS = """address article aside blockquote body caption center dd dl dt details dialog div fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav noscript ol p pre
    section summary table td template th tr ul"""
_BLOCKS = frozenset(_BLOCK_TAGS.split())
# Without attributes, these change nothing in the text inside them.
_PLAIN = (_BLOCKS | {"b", "i", "u", "em", "strong", "font", "wbr", "br"}) - {"pre"}
# Elements that behave alike go by one tag.
_ALIASES = {"xmp": "pre", "listing": "pre", "plaintext": "pre"}
_ROLES = {"table": "table", "grid": "table", "row": "tr", "cell": "td", "gridcell": "td"}
_ROLES |= {"columnheader": "th", "rowheader": "th"}
_FAMILIES = {"ol": "ul", "th": "td", **{f"h{level}": "h" for level in range(1, 7)}}
_NO_ATTRIBUTES: Attributes = {}
_MOST_BLOCKS = 150_000
_DEEPEST = 20_000
_MOST_REPEATED = 500_000  # characters that spanning cells may add to a page
_PIECE = 64 * 1024


def parse(html: str) -> Page:
    page = Page()
    cutter = _Cutter(page)
    parser = etree.HTMLParser(target=cutter, encoding="utf-8", huge_tree=True)
    parser.feed(b" ")  # closing a parser that was never fed is an error
    for start in range(0, len(html), _PIECE):
        if len(page.blocks) > _MOST_BLOCKS or cutter.depth > _DEEPEST:
            page.truncated = True
            break
        parser.feed(html[start : start + _PIECE].encode())
    parser.close()
    return page


class _Cutter:
    """An lxml parser target. The parser balances tags, so every start has its end."""

    def __init__(self, page: Page) -> None:
        self.depth = 0
        self._page = page
        self._element = Element("")
        self._count = self._repeated = self._linked = 0
        self._open: dict[str, list[Element]] = {name: [] for name in ("a", "pre", "ul", "h", "svg", "td")}
        self._line, self._styles = Line(), Styles()
        self._tables: list[Table] = []
        self._numbers: list[int] = []  # the last of each open list
        self._tabs = Tabs()
        self._source: list[str] = []  # of a script, a style sheet or the title
        self._links: list[str] = []
        self._script_type = self._bullet = self._time = ""

    def start(self, tag: str, attributes: Attributes) -> None:
        attributes = attributes or _NO_ATTRIBUTES  # lxml's own empty mapping is slow
        tag = _ALIASES.get(tag) or _ROLES.get(
            attributes.get("role", "") if tag in ("div", "span") else "", tag
        )
        element = classify(tag, attributes, self._element, is_controlled=self._tabs.opens(attributes))
        self.depth += 1
        self._count = element.first = self._count + 1
        if attributes:
            self._page.metadata.note(element, attributes)
        if tag == "title" and self._open["svg"]:
            element.unseen = self._element.unseen  # it names a picture
        elif tag == "button" and not (self._open["h"] or self._is_in_a_data_cell()):
            element.unseen |= not opens_a_panel(attributes)  # "Copy" or "Share"
        elif tag == "script":
            self._script_type = attributes.get("type", "").lower()
        if not element.unseen:
            self._break(element)
        self._element = element
        if not element.unseen:
            self._enter(element, attributes)

    def data(self, text: str) -> None:
        if self._element.unseen:
            if self._element.tag in ("script", "style", "title"):
                self._source.append(text)
            return
        if not text.isascii():
            text = marks.PLACEHOLDER.sub("", text).replace("\N{SOFT HYPHEN}", "")
        self._line.add(text if self._open["pre"] else text.replace("\n", " "))
        self._tabs.add(self._element, text)
        size = len(text.strip())
        self._element.size += size
        if self._open["a"]:
            self._linked += size
            self._element.linked += size

    def end(self, _: str) -> None:
        element = self._element
        if element.parent is None:
            return
        if not element.unseen:
            self._leave(element)
        elif self._source:
            self._read_source(element)
        self.depth -= 1
        element.last = self._count
        self._element = element.parent
        self._element.size += element.size
        self._element.linked += element.linked
        self._element.pictures += element.pictures

    def close(self) -> None:
        self._flush()

    def _enter(self, element: Element, attributes: Attributes) -> None:
        tag, get = element.tag, attributes.get
        if attributes or tag not in _PLAIN:
            look = self._styles.look(tag, get("class", "")[:400].lower(), get("style", ""))
            self._line.open(element, attributes, look)
        if (family := _FAMILIES.get(tag, tag)) in self._open and (tag != "a" or "href" in attributes):
            self._open[family].append(element)
        if attributes and (name := self._tabs.enter(element, attributes)):
            self._page.blocks.append(Block("text", name, element))
        if attributes and (tag.endswith("time") or "published" in element.names):
            is_a_change = re.search("updated|modified", element.names) and "published" not in element.names
            if not (self._time or is_a_change):
                self._time = get("datetime") or get("title") or ""
        match tag:
            case "a" if href := get("href"):
                self._links.append(href)
            case "br":
                self._line.add("\n")
            case "ol" | "ul":
                self._numbers.append(number(get("start")) - 1)
            case "li":
                self._start_item(element, attributes)
            case "table":
                self._tables.append(Table(element, is_layout=get("role") in ("presentation", "none")))
            case "td" | "th" if self._tables:
                self._tables[-1].start_cell(len(self._page.blocks), attributes, is_header=tag == "th")

    def _leave(self, element: Element) -> None:
        tag = element.tag
        was_unbreakable = self._line.is_unbreakable
        if self._tables or self._line.in_cell:
            self._line.in_cell = self._is_in_a_data_cell()
        self._line.close(element)
        if not was_unbreakable:
            self._break(element, closing=True)
        if (family := self._open.get(_FAMILIES.get(tag, tag))) and family[-1] is element:
            family.pop()
        if tag == "li":
            self._bullet = ""
        elif tag in ("ol", "ul"):
            self._numbers.pop()
        elif tag in ("tr", "table") and self._tables:
            table = self._tables[-1] if tag == "tr" else self._tables.pop()
            self._repeated += table.end_row(self._page.blocks, repeats=self._repeated < _MOST_REPEATED)

    def _is_in_a_data_cell(self) -> bool:
        cells = self._open["td"]
        return bool(cells and self._tables) and not self._tables[-1].is_layout and cells[-1].size < 100

    def _read_source(self, element: Element) -> None:
        source, metadata = "".join(self._source), self._page.metadata
        self._source.clear()
        if element.tag == "title":
            metadata.title = metadata.title or source.strip()[:1000]
        elif element.tag == "style":
            self._styles.read(source)
        elif not self._script_type.startswith("math/tex"):
            metadata.note_script(self._script_type, source)
        elif element.parent and not element.parent.unseen:
            self._line.add_tex(source)

    def _break(self, element: Element, *, closing: bool = False) -> None:
        is_custom_box = "-" in element.tag and element.part
        if self._line.is_unbreakable or not (element.tag in _BLOCKS or is_custom_box):
            return
        if not self._open["pre"] or element.tag == "pre":
            self._flush()
        elif closing:
            self._line.end_line()  # highlighters wrap each line in an element

    def _flush(self) -> None:
        raw = self._line.take()
        if not raw or not raw.strip(f" \t\n\xa0\u200b{marks.STRUCK}{marks.UNSTRUCK}") or raw.isspace():
            return
        text = "\n".join([" ".join(words) for line in raw.split("\n") if (words := line.split())])
        block = Block("text", text, self._element, "", self._linked, (*self._links,), self._time)
        if self._open["pre"]:
            block.kind, block.text = "code", raw.strip("\n").rstrip()
        elif self._open["h"]:
            block.kind, block.marker = "heading", "#" * int(self._open["h"][-1].tag[1]) + " "
            block.text = text.replace("\n", " ")
        elif self._bullet:
            block.kind, block.marker = "item", self._bullet
        self._page.blocks.append(block)
        self._links, self._linked, self._bullet, self._time = [], 0, "", ""

    def _start_item(self, item: Element, attributes: Attributes) -> None:
        lists = self._open["ul"]
        indent = "  " * min(len(lists) - 1, 6)
        self._bullet = f"{indent}- "
        if not lists or lists[-1].tag != "ol":
            return
        self._numbers[-1] = number(attributes["value"]) if "value" in attributes else self._numbers[-1] + 1
        label = self._line.note_targets.get(attributes.get("id") or " ")
        if label or item.in_notes:
            item.in_notes = True
            self._line.add(f"{marks.NOTE}{label or self._numbers[-1]}{marks.END} ")
        else:
            self._bullet = f"{indent}{self._numbers[-1]}. "
