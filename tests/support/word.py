"""Read back a Word export, checking on the way the rules for which Word would refuse it."""

import re
from io import BytesIO
from zipfile import ZipFile

import docx
from lxml import etree

from research_core.report.writers.docx import export

NAMESPACES = {
    "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "r": "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
}
_ORDERS = {
    "pPr": "pStyle keepNext keepLines pageBreakBefore widowControl numPr pBdr shd tabs autoSpaceDE "
    "autoSpaceDN bidi spacing ind contextualSpacing jc outlineLvl",
    "rPr": "rStyle rFonts b bCs i iCs strike noProof color sz szCs highlight u vertAlign rtl cs lang",
    "tblPr": "tblStyle bidiVisual tblW tblInd tblBorders tblLayout tblCellMar tblLook",
}


def find(node, path):
    return node.xpath(path, namespaces=NAMESPACES)


def text(node):
    """As a reader sees it, without direction marks."""
    found = find(node, ".//w:t | .//w:r/w:tab | .//w:br")
    pieces = (it.text or {"tab": "\t", "br": "\n"}[etree.QName(it).localname] for it in found)
    return re.sub("[\u200e\u200f]", "", "".join(pieces)).replace("\u00a0", " ")


class Word:
    def __init__(self, publication):
        self.content = export(publication)
        self.opened = docx.Document(BytesIO(self.content))
        with ZipFile(BytesIO(self.content)) as file:
            self.files = {name: file.read(name) for name in file.namelist()}
        self.parts = {name: etree.fromstring(content) for name, content in self.files.items()}
        self.body, self.footnotes, self.styles, self.numbering = (
            self.parts[f"word/{name}.xml"] for name in ("document", "footnotes", "styles", "numbering")
        )
        self.notes = find(self.footnotes, "w:footnote[not(@w:type)]")
        self._check()

    def paragraph(self, words):
        return next(it for it in find(self.body, "//w:p") if words in text(it))

    def in_style(self, style):
        return [text(it) for it in find(self.body, f"//w:p[w:pPr/w:pStyle/@w:val='{style}']")]

    def targets(self, part):
        relationships = self.parts.get(f"word/_rels/{part}.xml.rels", [])
        return {it.get("Id"): it.get("Target") for it in relationships if it.get("TargetMode") == "External"}

    def _check(self):
        ids = [str(number) for number in range(1, len(self.notes) + 1)]
        assert find(self.body, "//w:footnoteReference/@w:id") == ids
        assert find(self.footnotes, "w:footnote/@w:id") == ["-1", "0", *ids]
        assert find(self.parts["word/settings.xml"], "w:footnotePr/*/@w:id") == ["-1", "0"]
        assert set(find(self.body, "//w:numId/@w:val")) <= set(find(self.numbering, "w:num/@w:numId"))
        assert not find(self.body, "//w:tbl[not(following-sibling::*[1][self::w:p])] | //w:tc[not(w:p)]")
        for table in find(self.body, "//w:tbl"):
            widths = [int(it) for it in find(table, "w:tblGrid/*/@w:w")]
            assert 0 < len(widths) <= 63
            assert min(widths) > 0
            assert {len(find(row, "w:tc")) for row in find(table, "w:tr")} == {len(widths)}
        for name in ("document", "footnotes"):
            assert set(find(self.parts[f"word/{name}.xml"], "//w:hyperlink/@r:id")) == set(self.targets(name))
        styles = set(find(self.styles, "w:style/@w:styleId"))
        for part in self.parts.values():
            assert set(find(part, "(//w:pStyle | //w:rStyle | //w:tblStyle | //w:basedOn)/@w:val")) <= styles
            for tag, order in _ORDERS.items():
                for properties in find(part, f"//w:{tag}"):
                    names = [etree.QName(it).localname for it in properties]
                    assert names == [it for it in order.split() if it in names]
