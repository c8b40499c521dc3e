import gzip
import io
import random
import struct
import zipfile

import pytest

from research_runner.tools.errors import FetchError
from research_runner.tools.media import COMPOUND_FILE, kind_of
from tests.support.file_reading import by_place, read
from tests.support.files import parts_of, pdf, slides, word, workbook, zipped

FILES = {
    "docx": word(["# Fees", "Pay 45", [["a", "b"], [1, 2]]]),
    "xlsx": workbook({"Fees": [["a", "b"], ["Pay 45", 1.5]]}),
    "pptx": slides(["Fees\nPay 45"]),
    "pdf": pdf(["Fees\nPay 45", "More"]),
}
BODY = "word/document.xml"


def compound(stream):
    return COMPOUND_FILE + bytes(2000) + stream.encode("utf-16-le")


def with_body(content):
    return zipped(parts_of(FILES["docx"]) | {BODY: content})


@pytest.mark.parametrize("name", ["file", "file.txt", "file.pdf", "file.XLSM", "file.doc", "file.csv"])
@pytest.mark.parametrize("kind", FILES)
def test_the_content_decides_whatever_the_name(kind, name):
    assert "Pay 45" in read(FILES[kind], name).text


@pytest.mark.parametrize(
    ("content_type", "head", "name", "kind"),
    [
        ("text/html", FILES["docx"], "", "office"),
        ("application/zip", FILES["xlsx"], "", "office"),
        ("application/vnd.ms-excel", b"a,b\n1,2", "", "csv"),
        ("text/plain", b"a,b", "/data/ports.csv", "csv"),
        ("text/html", b"<!doctype html>", "/blob/ports.csv", "html"),
        ("", b"<table><tr><td>1", "export.xls", "html"),
        ("", "<html>".encode("utf-16"), "page", "html"),
        ("", b"<p align=center>Logo</p>\n\n# Title", "README.md", "text"),
        ("", b"Just <b>bold</b>", "page.htm", "html"),
        ("", b"Only text", "notes.docx", "text"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_the_type_and_the_name_settle_what_the_content_leaves_open(content_type, head, name, kind):
    assert kind_of(content_type, head, name) == kind


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.docx", compound("EncryptedPackage"), "is encrypted. Save"),
        ("a.doc", compound("WordDocument"), r"old format of Word.*\.docx"),
        ("a.xlsx", compound("Workbook"), r"old format of Excel.*\.xlsx"),
        ("a.ppt", compound("PowerPoint Document"), r"old format of PowerPoint.*\.pptx"),
        ("a.docx", zipped({"content.xml": "<a/>"}), "OpenDocument"),
        ("a.doc", rb"{\rtf1 Text}", "RTF"),
        ("a.pdf", b"\xff\xd8\xff\xe0", "an image"),
        ("a.zip", zipped({"a.txt": "Text"}), "an archive"),
        ("a.docx", zipped({"a.txt": "Text"}), "an archive"),
        ("a.csv.gz", gzip.compress(b"a,b"), "an archive"),
        ("a.bin", bytes(range(256)), "no known format"),
        ("~$a.docx", b"\x03Ann" + bytes(158), "lock file"),
        *((f"a.{it}", b"", "file is empty") for it in (*FILES, "csv", "md", "html")),
        ("a.docx", word([]), "file is empty"),
        ("a.xlsx", workbook({"Sheet": []}), "file is empty"),
        *((f"a.{kind}", data[: len(data) // 3], "damaged or cut off") for kind, data in FILES.items()),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(name, data, cause):
    with pytest.raises(FetchError, match=cause) as refusal:
        read(data, name)
    assert "page" not in refusal.value.reason


@pytest.mark.parametrize(
    ("limit", "cause"), [({"unpacked_bytes": 2**19}, "unpacked.*0.5 MiB"), ({"members": 5}, "5 parts")]
)
def test_an_archive_past_a_limit_is_refused(limit, cause):
    with pytest.raises(FetchError, match=cause):
        read(FILES["docx"], **limit)


def test_a_part_is_unpacked_no_further_than_the_size_that_it_declares():
    body = parts_of(FILES["docx"])[BODY]
    data = bytearray(with_body(body + b" " * 5_000_000))
    entry = data.rindex(BODY.encode()) - 46  # in the index, whose sizes count
    struct.pack_into("<I", data, entry + 24, len(body))
    assert zipfile.ZipFile(io.BytesIO(data)).getinfo(BODY).file_size == len(body)
    with pytest.raises(FetchError, match="damaged"):
        read(bytes(data), unpacked_bytes=2_000_000)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("is_external", [False, True])
def test_xml_entities_are_refused(tmp_path, encoding, is_external):
    (tmp_path / "other").write_text("Secret")
    value = f'SYSTEM "{(tmp_path / "other").as_uri()}"' if is_external else '"ha"'
    with pytest.raises(FetchError, match="entities"):
        read(with_body(f"<!DOCTYPE d [<!ENTITY e {value}>]><document>&e;</document>".encode(encoding)))


def test_places_are_right_after_cleaning_and_cutting():
    document = read(word(["\u202eOne", "\f", "Two", "\f", "Three 1250", "\f", "Four"]), characters=12)
    assert (by_place(document), document.truncated) == ([("page 1", "One"), ("page 2", "Two")], True)


def test_the_pictures_in_a_saved_page_do_not_count_toward_its_size():
    document = read(f'<html><img src="data:image/png;base64,{"A" * 9000}"><p>Text</p>', text_bytes=1000)
    assert (document.text, document.truncated) == ("Text", False)


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data))
        data[at : at + chance.randint(0, 8)] = chance.choice([b"", b"-1", b"9" * 12, b"\xff", b"<", b"x"])
    return bytes(data)


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_gives_text_or_a_reason(kind):
    chance, outcomes = random.Random(15), set()
    parts = {} if kind == "pdf" else parts_of(FILES[kind])
    parts = {name: it for name, it in parts.items() if len(it) < 10_000 and "Layout" not in name}
    for _ in range(60):
        if parts and chance.random() < 0.8:
            name = chance.choice(sorted(parts))
            data = zipped(parts | {name: damaged(parts[name], chance)})
        else:
            data = damaged(zipped(parts) if parts else FILES[kind], chance)
        try:
            outcomes.add("text" if read(data, f"a.{kind}").text else "nothing")
        except FetchError:
            outcomes.add("reason")
    assert outcomes == {"text", "reason"}
