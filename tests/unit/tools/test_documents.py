import codecs

import pytest

from research_core.text import clean
from research_runner.tools.errors import FetchError
from research_runner.tools.extract.documents import read_document
from research_runner.tools.extract.messages import Job
from research_runner.tools.limits import Limits
from research_runner.tools.media import kind_of

PROSE = "".join(
    f"<p>Harbour number {n} was shaped by tides, by the weather and by trade, as the survey shows in detail."
    f" Its {n + 10} piers were rebuilt after the storms, and most of them are still in daily use.</p>"
    for n in range(12)
)


def read(body, content_type="text/html", *, frugal=False):
    data = body.encode() if isinstance(body, str) else body
    job = Job("https://example.com/docs/page", kind_of(content_type, data), content_type, len(data), frugal)
    return read_document(job, data, Limits())


def test_links_are_canonical_bounded_and_those_of_the_content_come_first():
    menu = "".join(f'<a href="/menu/{n}">{n}</a>' for n in range(400))
    links = '<a href="next#top">this</a>, <a href="next">that</a> or <a href="mailto:a@example.com">mail</a>'
    found = read(f'<base href="/v2/"><nav>{menu}</nav><main>{PROSE}<p>To go on, try {links}.</main>').links
    assert found[:2] == ["https://example.com/v2/next", "https://example.com/menu/0"]
    assert len(found) == Limits().links


@pytest.mark.parametrize(
    ("charset", "text"),
    [
        ("windows-1251", "Тайм-аут сеанса"),
        ("koi8-r", "Тайм-аут сеанса"),
        ("shift_jis", "接続の時間切れ"),
        ("gb2312", "会话超时"),
        ("euc-kr", "세션 시간 초과"),
        ("iso-8859-15", "Délai à 5 €"),
    ],
)
def test_the_charset_comes_from_the_bom_then_the_header_then_the_markup(charset, text):
    misleading = f'<meta charset="iso-8859-7"><p>{text}</p>'
    header = f"text/html; charset={charset}"
    assert read(f'<meta charset="{charset}"><p>{text}</p>'.encode(charset)).text == text
    assert read(misleading.encode(charset), header).text == text
    assert read(misleading.encode("utf-16"), header).text == text
    assert read(codecs.BOM_UTF8 + misleading.encode(), header).text == text
    assert read(text.encode(charset), f'text/plain; charset="{charset.upper()}"').text == text


def test_undeclared_utf8_survives_being_cut_inside_a_character():
    assert read(("会话超时" * 50).encode()[:-1], "text/plain").text.startswith("会话超时" * 49)


def test_markdown_is_kept_as_it_is_with_its_title_and_links():
    source = "# Guide\n\nSee [more](more.md), <b> and https://example.org/a_(b).\n\n    code"
    document = read(source, "text/markdown")
    assert (document.text, document.title) == (source, "Guide")
    assert document.links == ["https://example.com/docs/more.md", "https://example.org/a_(b)"]


def test_json_strings_are_unescaped_and_numbers_untouched():
    document = read(
        r'{"a": "caf\u00e9\ud800", "n": 1.10, "u": "https:\/\/example.org\/"}', "application/json"
    )
    assert document.text == '{"a": "café", "n": 1.10, "u": "https://example.org/"}'
    assert document.links == ["https://example.org/"]


@pytest.mark.parametrize(
    "html",
    [
        "",
        " \n",
        "<title>App</title><div id=root></div><noscript>Turn JavaScript on to use this app</noscript>",
    ],
)
def test_a_page_without_text_says_so(html):
    with pytest.raises(FetchError, match="empty"):
        read(html)


@pytest.mark.parametrize(
    ("content_type", "head", "kind"),
    [
        ("application/octet-stream", b"%PDF-1.7", "pdf"),
        ("text/html", b"%PDF-1.7", "pdf"),
        ("application/pdf", b"<!DOCTYPE html>", "html"),
        ("text/plain", b"A PDF starts with %PDF-", "text"),
        ("", b"\n<html>", "html"),
        ("application/octet-stream", b"# Notes", "text"),
        ("application/ld+json", b"{}", "json"),
    ],
)
def test_the_first_bytes_correct_a_missing_or_wrong_type(content_type, head, kind):
    assert kind_of(content_type, head) == kind


@pytest.mark.parametrize(
    ("content_type", "head"), [("application/octet-stream", b"PK\x03\x04"), ("image/png", b"\x89PNG")]
)
def test_a_type_that_cannot_be_read_is_refused(content_type, head):
    with pytest.raises(FetchError, match="type of file"):
        kind_of(content_type, head)


@pytest.mark.parametrize("frugal", [False, True])
def test_control_characters_are_dropped_however_they_are_written(frugal):
    document = read("<title>A&#27;</title><p>Tide\x00&#0;&#xD800;&#27; table</p>", frugal=frugal)
    assert "table" in document.text
    assert document.text + document.title == clean(document.text + document.title)
