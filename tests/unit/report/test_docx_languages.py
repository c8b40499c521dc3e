import pytest

from tests.support import publications
from tests.support.word import Word, find, text

ARABIC = "هذه هي الجملة التي تحدد لغة التقرير كله من أوله إلى آخره [1].\n\n"


@pytest.fixture(scope="module")
def arabic():
    return Word(publications.arabic(with_passages=True))


def written(markdown, titles=("One",)):
    return Word(publications.publication("?", markdown, titles))


def is_rtl(paragraph):
    return bool(find(paragraph, "w:pPr/w:bidi"))


def left_to_right(paragraph):
    """The stretches that Word shows left to right."""
    runs = ("|" if find(it, "w:rPr/w:rtl") else text(it) for it in find(paragraph, ".//w:r"))
    return [it for it in "".join(runs).split("|") if it]


def test_an_arabic_report_runs_right_to_left_throughout(arabic):
    assert all(is_rtl(arabic.paragraph(it)) for it in ["هي الشركة", "Wi-Fi", "المواعيد", "MS Terna"])
    assert all(map(is_rtl, find(arabic.footnotes, "//w:p")))
    assert find(arabic.body, "//w:tblPr/w:bidiVisual")
    assert find(arabic.body, "//w:sectPr/w:bidi")
    assert find(arabic.styles, "w:docDefaults//w:lang/@w:bidi") == ["ar-SA"]
    assert len(find(arabic.styles, "//w:sz")) == len(find(arabic.styles, "//w:szCs"))


def test_english_in_an_arabic_report_runs_left_to_right(arabic):
    for words in ["was cut off", "Checks of the claims", "Sources", "Appendix", "What source 2 says."]:
        assert not is_rtl(arabic.paragraph(words))
    word = written(ARABIC + "## Unanswered\n\nResearch stopped early.\n\n## PostgreSQL\n\n" + ARABIC)
    assert [is_rtl(word.paragraph(it)) for it in ["Unanswered", "early", "PostgreSQL"]] == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("FerryLink Go هي الشركة (منذ 2019).", ["FerryLink Go"]),
        ("جرب Wi-Fi (6E) أو (Node.js) مع 5G.", ["Wi-Fi (6E)", "Node.js", "5G"]),
        ("لغات C++ و C# و .NET هنا", ["C++", "C#", ".NET"]),
        ("منها SQLite، MySQL، Oracle.", ["SQLite", "MySQL", "Oracle"]),
        ("في 2024-05-17 كانت -5 وعددها 10 000 فقط", ["2024-05-17", "-5", "10 000"]),
        ("نفذ `--force f()` ثم `/etc/`.", ["--force f()", "/etc/"]),
        ('قال "Hello there" ثم 50% و ١٢٣.', ["Hello there"]),
        ("זה Word ב-2019 (בערך).", ["Word"]),
        ("- Node.js (LTS)!", ["Node.js (LTS)!"]),
    ],
)
def test_latin_words_and_numbers_keep_their_signs_and_the_sentence_keeps_its_own(line, expected):
    paragraph = find(written(ARABIC + line).body, "//w:p")[3]
    assert text(paragraph) == line.replace("`", "").removeprefix("- ")
    assert is_rtl(paragraph)
    assert left_to_right(paragraph) == expected


def test_a_lists_bullets_and_a_heading_of_names_stay_on_the_reports_side():
    word = written(
        f"{ARABIC}## Oracle\n\n> It is a quotation in English.\n\n- {ARABIC}- This is an item in it."
    )
    assert [is_rtl(word.paragraph(it)) for it in ["Oracle", "quotation", "an item"]] == [True, False, True]
    assert left_to_right(word.paragraph("an item")) == ["This is an item in it."]


def test_a_korean_particle_touches_its_latin_word():
    assert find(written("AWS의 요금은 저렴합니다 [1].").styles, "//w:autoSpaceDE/@w:val") == ["0"]


def test_a_title_and_its_dates_stay_apart_in_a_right_to_left_note():
    note = written(ARABIC, ["تقرير عن FerryLink!"]).notes[0]
    assert left_to_right(note) == ["FerryLink", "(ferries.example, dated 2024-05-17, fetched 2025-01-01)"]


def test_a_cell_in_another_direction_stays_on_its_tables_side():
    word = written(ARABIC + "| الأول | الثاني |\n|-|-:|\n| This is in the cell. | نص |")
    english, right = word.paragraph("This is in"), word.paragraph("الثاني")
    assert (is_rtl(english), find(english, ".//w:jc/@w:val")) == (False, ["right"])
    assert (is_rtl(right), find(right, ".//w:jc/@w:val")) == (True, [])


@pytest.mark.parametrize(
    ("sentence", "slot", "tag", "font"),
    [
        ("この航路を運航しています[1]。", "eastAsia", "ja-JP", "Yu Gothic"),
        ("这条航线每天都开[1]。", "eastAsia", "zh-CN", "Microsoft YaHei"),
        ("這條航線每天都開[1]。", "eastAsia", "zh-TW", "Microsoft JhengHei"),
        ("이 항로는 매일 운항합니다 [1].", "eastAsia", "ko-KR", "Malgun Gothic"),
        ("این کشتی هر روز کار می‌کند [1].", "bidi", "fa-IR", "Arial"),
        ("เรือออกทุกวัน [1]", "bidi", "th-TH", "Leelawadee UI"),
        ("Die Fähre ist nicht teuer und fährt auch im Winter [1].", "val", "de-DE", "Calibri"),
    ],
)
def test_the_document_has_the_reports_language_and_a_font_for_it(sentence, slot, tag, font):
    styles = written(sentence).styles
    assert find(styles, f"w:docDefaults//w:lang/@w:{slot}") == [tag]
    assert font in find(styles, "w:docDefaults//w:rFonts/@*")


@pytest.mark.parametrize(
    ("name", "formats"),
    [
        ("شركة (العبّارات)", "w:rtl and w:lang/@w:bidi='ar-SA'"),
        ("島のフェリー", "w:rFonts/@w:eastAsia='Yu Gothic' and w:lang/@w:eastAsia='ja-JP'"),
        ("เรือ ข้ามฟาก", "w:cs and w:lang/@w:bidi='th-TH'"),
    ],
)
def test_a_few_foreign_words_in_an_english_sentence_get_their_own_language(name, formats):
    sentence = f"The company that has run the line since the first summer of the service is {name}"
    word = written(f"{sentence}, and it is the only one that may land on the island in the winter [1].")
    paragraph = word.paragraph("The company")
    assert not is_rtl(paragraph)
    assert name[:4] in "".join(map(text, find(paragraph, f"w:r[w:rPr[{formats}]]")))
