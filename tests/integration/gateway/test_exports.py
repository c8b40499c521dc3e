"""A report as Word and PDF, from the API and from the page."""

import io

import docx
import pypdfium2

from tests.integration.gateway.harness import PASSAGE, fields
from tests.support.browser import on_one_screen

WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


def text_of(content):
    if content.startswith(b"%PDF"):
        with pypdfium2.PdfDocument(content) as pdf:
            return " ".join(word for page in pdf for word in page.get_textpage().get_text_range().split())
    return " ".join(it.text for it in docx.Document(io.BytesIO(content)).paragraphs)


def test_the_api_gives_a_file_by_accept_or_by_format(editor, team, operator):
    operator.finish(team.create("one"))
    url = f"{team.api}/one/report"
    for name, media_type in (("docx", WORD), ("pdf", "application/pdf")):
        short = editor.get(url, headers={"Accept": media_type})
        long = editor.get(url, params={"format": name, "passages": "true"})
        for response in (short, long):
            assert response.headers["Content-Type"] == media_type
            assert response.headers["Content-Disposition"] == f'attachment; filename="one.{name}"'
            assert "It defaults to 90 seconds" in text_of(response.content)
        assert [PASSAGE[:30] in text_of(it.content) for it in (short, long)] == [False, True]
    assert fields(editor.get(url, params={"format": "odt"})) == ["format"]


def test_the_markdown_does_not_depend_on_the_evidence(editor, team, operator):
    operator.finish(team.create("one"))
    operator.files("one-report", {"report.md": "# Title", "evidence.json": "{"})
    for url in (f"{team.api}/one/report", f"{team.pages}/one/report.md"):
        assert editor.get(url).text == "# Title"


@on_one_screen
def test_the_page_saves_each_file(page, team, operator):
    operator.finish(team.create("one"))
    page.goto(f"{team.pages}/one")
    for title, name in (("Word", "one.docx"), ("PDF", "one.pdf")):
        with page.expect_download() as saved:
            page.get_by_role("link", name=f"Save as {title}", exact=True).click()
        assert saved.value.suggested_filename == name
        assert "Idle sessions" in text_of(saved.value.path().read_bytes())
