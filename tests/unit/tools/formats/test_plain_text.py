import pytest

from research_runner.tools.media import kind_of
from tests.support.file_reading import read


@pytest.mark.parametrize("name", ["notes.md", "notes.txt"])
@pytest.mark.parametrize("charset", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("tag", ['<meta charset="koi8-r">', "<title>"])
def test_a_quoted_tag_decides_neither_charset_nor_format(tag, charset, name):
    text = f"{tag} gehört in den Kopf, schreibt Müller."
    assert read(text.encode(charset), name).text == text


def test_xml_declares_its_own_charset():
    text = '<?xml version="1.0" encoding="iso-8859-15"?><fee>5 €</fee>'
    assert read(text.encode("iso-8859-15"), "fees.xml").text == text


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("---\r\ntitle: Fees\r\ndate: 2023-04-05\r\n---\r\nText", "2023-04-05"),
        ('+++\ndate = "2023-04-05T10:00:00Z"\n+++\nText', "2023-04-05"),
        ("---\ndate: 2023-14-05\n---\nText", ""),
        ("---\ntitle: Fees\n---\ndate: 2023-04-05", ""),
    ],
)
def test_markdown_is_dated_by_its_front_matter(text, day):
    assert read(text, "fees.md").published == day


def test_a_log_loses_its_colour_codes():
    assert read("Took \x1b[1;32m40\x1b[0m s", "run.log").text == "Took 40 s"


@pytest.mark.parametrize(
    ("head", "name", "kind"),
    [
        (b"<b>Warning</b>\n%PDF-1.4\n%\xe2\xe3\xcf\xd3\n1 0 obj", "get.php", "pdf"),
        (b"<pre>%PDF-1.4\n1 0 obj", "about-pdf", "html"),
        (b"# Fees\n", "fees.md", "text"),
        (b"<p>Fees", "fees.md", "html"),
    ],
)
def test_a_file_that_a_server_calls_html_is_known_by_its_content(head, name, kind):
    assert kind_of("text/html", head, name) == kind
