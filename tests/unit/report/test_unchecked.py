"""A claim that a refresh could not check says so wherever its verdict is shown."""

from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

from lxml import html

from research_core.report.writers import docx
from research_core.report.writers.html import export
from tests.support import publications

SAID = "Not checked again: <b>Its source</b> answered 503."


def with_one_unchecked():
    made = publications.english(with_passages=True)
    first, *others = made.evidence.claims
    claims = [first.model_copy(update={"unchecked": SAID.partition(": ")[2]}), *others]
    return replace(made, evidence=made.evidence.model_copy(update={"claims": claims}))


def test_the_page_says_so_on_each_of_its_cards_and_in_the_summary():
    page = html.fromstring(export(with_one_unchecked()))
    cards = [card.get("id") for card in page.find_class("card") if SAID in card.text_content()]
    assert cards == ["claim-1", "claim-1-source-2"]
    assert "1 unchecked" in page.find_class("summary")[0].find("summary").text_content()
    assert "unchecked" not in html.fromstring(export(publications.english())).body.text_content()


def test_paper_says_so_in_its_note_and_in_the_appendix():
    with ZipFile(BytesIO(docx.export(with_one_unchecked()))) as file:
        for part in ("footnotes", "document"):
            assert file.read(f"word/{part}.xml").count(b"Not checked again: &lt;b&gt;") == 1
