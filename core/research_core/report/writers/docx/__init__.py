"""A report as a Word document, with real styles, footnotes, lists and tables, so that it can be edited.

python-docx makes the package. The parts' XML is written here, since the library has no footnotes, and its
tables, lists and links take time that grows with the square of their number.
"""

from collections.abc import Iterable
from io import BytesIO

from docx import Document
from docx.opc.constants import CONTENT_TYPE as CT
from docx.opc.constants import RELATIONSHIP_TYPE as RT
from docx.opc.oxml import serialize_part_xml
from docx.opc.package import OpcPackage
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.coreprops import CT_CoreProperties

from research_core.report.paper import Paper
from research_core.report.paper.spans import legal
from research_core.report.publication import Publication
from research_core.report.writers.docx import languages, markup, page, styles
from research_core.report.writers.docx.body import Body
from research_core.report.writers.docx.links import Links
from research_core.report.writers.docx.markup import Xml, element
from research_core.text import one_line

_LONGEST_PROPERTY = 255


def export(publication: Publication) -> bytes:
    paper = Paper(publication)
    body, locale = Body(paper), paper.locale
    title = one_line(legal("".join(it.text for it in paper.title.inlines)), _LONGEST_PROPERTY)

    content = element("body", *body.content, page.section(locale))
    document = _part("document", CT.WML_DOCUMENT_MAIN, [content], links=body.links)
    related = {
        RT.STYLES: _part("styles", CT.WML_STYLES, styles.definitions(locale)),
        RT.NUMBERING: _part("numbering", CT.WML_NUMBERING, body.numbering.definitions()),
        RT.SETTINGS: _part("settings", CT.WML_SETTINGS, page.settings(locale)),
        RT.FONT_TABLE: _part("fontTable", CT.WML_FONT_TABLE, languages.font_table(), root="fonts"),
        # No style uses it, but Word's own files always have one, and validators ask for it.
        RT.THEME: Document().part.part_related_by(RT.THEME),
        RT.FOOTNOTES: _part("footnotes", CT.WML_FOOTNOTES, body.notes.content, links=body.notes.links),
    }
    for relationship, part in related.items():
        document.load_rel(relationship, part, f"rId{len(document.rels) + 1}")
    footer = _part("footer1", CT.WML_FOOTER, [page.footer(title, locale)], root="ftr")
    document.load_rel(RT.FOOTER, footer, page.FOOTER_ID)

    package = OpcPackage()
    package.relate_to(document, RT.OFFICE_DOCUMENT)
    package.relate_to(_properties(title, locale.tag), RT.CORE_PROPERTIES)
    file = BytesIO()
    package.save(file)
    return file.getvalue()


def _part(
    name: str, kind: str, content: Iterable[Xml], *, root: str = "", links: Links | None = None
) -> Part:
    part = Part(PackURI(f"/word/{name}.xml"), kind, markup.document(root or name, content))
    for url, id in links.ids.items() if links else ():
        part.load_rel(RT.HYPERLINK, url, id, is_external=True)
    return part


def _properties(title: str, language: str) -> Part:
    content = CT_CoreProperties.new()
    content.title_text, content.language_text = title, language
    return Part(PackURI("/docProps/core.xml"), CT.OPC_CORE_PROPERTIES, serialize_part_xml(content))
