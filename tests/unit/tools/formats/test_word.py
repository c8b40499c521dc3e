import io
from datetime import date, datetime, timedelta

import docx
import pytest

from tests.support.file_reading import by_place, read, rows
from tests.support.files import parts_of, saved, word, zipped

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'
)
TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
RENDERED = "<w:r><w:lastRenderedPageBreak/></w:r>"
FORCED = '<w:r><w:br w:type="page"/></w:r>'


def file(body, **related):
    """The keywords are further parts, by the type of their relationship."""
    links = "".join(f'<Relationship Id="{it}" Type="{TYPES}/{it}" Target="{it}.xml"/>' for it in related)
    links += f'<Relationship Id="web" Type="{TYPES}/hyperlink" Target="https://a.example/" '
    links += 'TargetMode="External"/>'
    links += f'<Relationship Id="lost" Type="{TYPES}/image" Target="NULL"/>'
    main = f'<Relationship Id="a" Type="{TYPES}/officeDocument" Target="/word/document2.xml"/>'
    return zipped(
        {
            "_rels/.rels": f"<Relationships>{main}</Relationships>",
            "word/_rels/document2.xml.rels": f"<Relationships>{links}</Relationships>",
            "word/document2.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
            **{f"word/{key}.xml": f"<w:{key} {NAMESPACES}>{it}</w:{key}>" for key, it in related.items()},
        }
    )


def r(text, font=""):
    return f'<w:r><w:rPr>{font}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*runs, properties=""):
    content = "".join(it if it.startswith("<") else r(it) for it in runs)
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def field(code, result):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    code = f"<w:r><w:instrText>{code}</w:instrText></w:r>"
    return mark("begin") + code + mark("separate") + r(result) + mark("end")


def cell(content, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content if content.startswith('<') else p(content)}</w:tc>"


def table(*lines):
    cells = ("".join(it if it.startswith("<w:t") else cell(it) for it in line) for line in lines)
    return "<w:tbl>" + "".join(f"<w:tr>{it}</w:tr>" for it in cells) + "</w:tbl>"


def control(content, properties=""):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


@pytest.mark.parametrize(
    "body",
    [
        p("Pay wi", '<w:proofErr w:type="spellStart"/>', r("thin 4", "<w:b/>"), "5 days."),
        p("Pay within ", f"<w:del>{r('30')}</w:del>", f"<w:ins>{r('45')}</w:ins>", " days."),
        p("Pay within 45", f"<w:ins><w:del>{r('0')}</w:del></w:ins>", " days."),
        p(f"<w:moveFrom>{r('days.')}</w:moveFrom>", "Pay within 45 ", f"<w:moveTo>{r('days.')}</w:moveTo>"),
        p("Pay within ", properties="<w:rPr><w:del/></w:rPr>") + p("45 days."),
        p("Pay within ", r("45", "<w:rPrChange><w:rPr><w:strike/></w:rPr></w:rPrChange>"), " days."),
        p("Pay within ", r("30 or ", "<w:vanish/>"), r("45", '<w:vanish w:val="0"/>'), " days."),
        p("Pay within 45", '<w:r><w:commentReference w:id="1"/></w:r>', " days."),
        control(p("Pay within ", control(r("45")), control(r("Click here"), "<w:showingPlcHdr/>"), " days.")),
        p("Pay within ", field("DOCPROPERTY Days", "45"), " days."),
        p("Pay within ", f'<w:fldSimple w:instr="REF a">{r("45")}</w:fldSimple>', " days."),
        p(
            "Pay ",
            f'<w:hyperlink r:id="web"><w:smartTag>{r("within 45")}</w:smartTag></w:hyperlink>',
            " days.",
        ),
        p("Pay with", "<w:r><w:softHyphen/></w:r>", "in 45 days.") + p() + p(" "),
        table([p("Pay within 45 days.")]),
    ],
)
def test_editing_leaves_no_trace_in_the_text(body):
    assert (
        read(file(body, comments=f'<w:comment w:id="1">{p("Make it 60")}</w:comment>')).text
        == "Pay within 45 days."
    )


UP, DOWN = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
FRACTION = "<m:f><m:num><m:r><m:t>3</m:t></m:r></m:num><m:den><m:r><m:t>4</m:t></m:r></m:den></m:f>"
POWER = "<m:sSup><m:e><m:r><m:t>10</m:t></m:r></m:e><m:sup><m:r><m:t>5</m:t></m:r></m:sup></m:sSup>"


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (["10", r("1", UP), r("2", UP), " m", r("2", UP)], "10^12 m²"),
        (["H", r("2", DOWN), "O on the 1", r("st", UP)], "H₂O on the 1st"),
        (["10", r("6", '<w:position w:val="8"/>')], "10^6"),
        ([r("30", "<w:strike/>"), " 45"], "~~30~~ 45"),
        (
            [f"<m:oMath><m:r><m:t>1</m:t></m:r>{FRACTION}<m:r><m:t>×</m:t></m:r>{POWER}</m:oMath>"],
            "1 3/4×10^5",
        ),
        (["Fuel ", '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>'], "Fuel ✓"),
        (["Fuel ", r("û", '<w:rFonts w:ascii="Wingdings"/>')], "Fuel ✗"),
        (["12", "<w:r><w:tab/></w:r>", "345"], "12\t345"),
        (["12", "<w:r><w:noBreakHyphen/></w:r>", "14"], "12-14"),
    ],
)
def test_markup_with_a_meaning_keeps_it(runs, text):
    assert read(file(p(*runs))).text == text


def test_notes_and_text_boxes_follow_their_paragraph_and_headers_come_last():
    box = f"<w:txbxContent>{p('In a box')}</w:txbxContent>"
    drawing = (
        f"<w:r><mc:AlternateContent><mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>"
        f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )
    document = read(
        file(
            p("It had 740", '<w:r><w:footnoteReference w:id="7"/></w:r>', drawing, " ships.") + p("More"),
            footnotes=f'<w:footnote w:id="7">{p("In spring.")}</w:footnote>',
            header=p("Draft"),
            footer=p("Page ", field("PAGE", "1"), " of ", field("NUMPAGES", "9")),
        )
    )
    assert document.text == "It had 740 ships.\n\nFootnote 1: In spring.\n\nIn a box\n\nMore\n\nDraft"
    assert by_place(document) == [("header or footer", "Draft")]
    assert document.links == ["https://a.example/"]


def test_clauses_get_the_numbers_that_word_shows():
    levels = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "(%3)"), ("bullet", "o")]
    numbering = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for at, (form, text) in enumerate(levels)
    )
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{numbering}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{name}"><w:abstractNumId w:val="0"/>{more}</w:num>'
        for name, more in ((1, ""), (2, restart))
    )

    def item(depth, name=1, text="x", more=""):
        return p(
            text, properties=f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{name}"/></w:numPr>{more}'
        )

    deleted = item(0, text=f"<w:del>{r('gone')}</w:del>", more="<w:rPr><w:del/></w:rPr>")
    body = "".join(map(item, (0, 1, 1, 2, 2, 3))) + deleted + item(0) + item(1) + item(0, 2) + item(0, 2)
    labels = [it.split()[0] for it in read(file(body, numbering=numbering)).text.split("\n\n")]
    assert labels == ["1.", "1.1", "1.2", "(i)", "(ii)", "-", "2.", "2.1", "7.", "8."]


def test_merged_nested_and_deleted_cells_keep_each_value_under_its_header():
    start, more = '<w:vMerge w:val="restart"/>', "<w:vMerge/>"
    body = table(
        [cell("Port", start), cell("Ships", '<w:gridSpan w:val="2"/>')],
        [cell("", more), "2021", "2022"],
        [cell("East", start), "", "12"],
        ["<w:trPr><w:del/></w:trPr>", "Gone", "1", "2"],
        [cell("", more), cell(table(["a", "b"], ["3", "4"])), "x|y"],
        ['<w:trPr><w:gridBefore w:val="2"/></w:trPr>', "9"],
    )
    assert rows(read(file(body))) == [
        ["Port", "Ships 2021", "Ships 2022"],
        ["East", "", "12"],
        ["East", "a, b; 3, 4;", "x\\|y"],
        ["", "", "9"],
    ]


def test_pages_are_counted_from_the_breaks_that_word_recorded():
    row = [p(RENDERED, "c"), p(RENDERED, "d")]
    body = p("One goes ", RENDERED, "on.") + p(FORCED) + p(RENDERED, "Three") + table(["a", "b"], row)
    document = read(file(body))
    assert document.text.startswith("One goes on.\n\nThree")
    assert by_place(document) == [
        ("page 1", "One goes"),
        ("page 2", "on."),
        ("page 3", "Three\n\n| a | b |\n| --- | --- |"),
        ("page 4", "| c | d |"),
    ]


def test_forced_breaks_give_pages_only_while_no_page_can_have_overflowed():
    def places(text):
        return [name for _, name in read(word(["# Scope", text, "\f", "# Payment terms", "Pay."])).places]

    assert places("Short.") == ["page 1", "page 2"]
    assert places("Long. " * 2000) == ["section Scope", "section Payment terms"]


def test_a_section_starts_a_page_unless_it_is_continuous():
    ends = "<w:sectPr>{}</w:sectPr>".format
    body = (
        p("a", properties=ends(""))
        + p("b", properties=ends('<w:type w:val="continuous"/>'))
        + p("c")
        + ends("")
    )
    assert by_place(read(file(body))) == [("page 1", "a\n\nb"), ("page 2", "c")]


def test_styles_are_inherited_and_a_table_of_contents_is_left_out():
    styles = (
        '<w:style w:styleId="Kop2"><w:name w:val="heading 2"/></w:style>'
        '<w:style w:styleId="Own"><w:name w:val="Own"/><w:basedOn w:val="Kop2"/></w:style>'
        '<w:style w:styleId="Inhoud1"><w:name w:val="toc 1"/></w:style>'
        '<w:style w:styleId="Loop"><w:basedOn w:val="Loop"/><w:rPr><w:vanish/></w:rPr></w:style>'
    )
    styled = {"Inhoud1": "Fees 3", "Own": "Fees", "Loop": "Secret"}
    body = "".join(p(text, properties=f'<w:pStyle w:val="{name}"/>') for name, text in styled.items())
    assert by_place(read(file(body, styles=styles))) == [("section Fees", "## Fees")]


def test_strict_open_xml_reads_the_same():
    clean = word(["# Fees", [["a", "b"], [1, 2]]])
    parts = parts_of(clean)
    for family in (b"wordprocessingml", b"officeDocument", b"drawingml"):
        old, new = (
            b"http://schemas.openxmlformats.org/%b/2006/" % family,
            b"http://purl.oclc.org/ooxml/%b/" % family,
        )
        parts = {name: content.replace(old, new) for name, content in parts.items()}
    assert read(zipped(parts)) == read(clean)


@pytest.mark.parametrize(
    ("modified", "published"),
    [
        (date(2021, 3, 4), "2021-03-04"),
        (None, ""),
        (date.today() + timedelta(days=30), ""),
        (date(1980, 1, 1), ""),
    ],
    ids=["real", "template", "future", "unset clock"],
)
def test_only_a_date_that_can_be_the_documents_own_is_given(modified, published):
    document = docx.Document(io.BytesIO(word(["Text"])))
    if modified:
        document.core_properties.modified = datetime(modified.year, modified.month, modified.day)
    assert read(saved(document)).published == published
