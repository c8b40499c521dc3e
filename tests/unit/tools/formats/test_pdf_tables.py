"""Tables and columns in a PDF, which are known only by where their words stand."""

import pytest

from tests.support.file_reading import by_place, pdf_text, read, rows
from tests.support.files import at, drawn_pdf

PROSE = "the harbour was rebuilt after the great storm and"
TABLE = [
    ["Harbour", "In", "Out", "Laid up"],
    ["East", "4310", "", ""],
    ["West", "", "", "7"],
    ["", "", "25", ""],
]


def grid(table, *, align=0, header_align=None, top=700, by_column=False):
    """In Courier, whose letters are 6 points wide. `align` is 0 for left, 0.5 for centre and 1 for right."""
    cells = [(y, x, text) for y, row in enumerate(table) for x, text in enumerate(row) if text]
    drawing = ""
    for y, x, text in sorted(cells, key=lambda it: it[by_column]):
        share = 0 if not x else align if y or header_align is None else header_align
        drawing += at(50 + 110 * x + share * (90 - 6 * len(text)), top - 14 * y, text, font="C")
    return drawing


@pytest.mark.parametrize(
    "options",
    [{}, {"align": 0.5}, {"align": 1}, {"align": 1, "header_align": 0}, {"align": 1, "by_column": True}],
    ids=["left", "centre", "right", "header apart", "column by column"],
)
def test_each_value_stays_under_its_header(options):
    drawing = at(50, 730, PROSE) + grid(TABLE, **options) + at(50, 630, PROSE)
    assert rows(read(drawn_pdf(drawing))) == TABLE


@pytest.mark.parametrize(("align", "header_align"), [(0, 0.5), (1, 0.5), (1, 0)])
def test_values_that_touch_no_header_find_theirs(align, header_align):
    table = [["Port", "A", "B", "C"], ["East", "", "7", ""], ["West", "", "25", ""], ["Ayr", "", "", "9"]]
    assert rows(read(drawn_pdf(grid(table, align=align, header_align=header_align)))) == table
    single = [table[0], ["East", "1", "", "25"]]
    assert rows(read(drawn_pdf(grid(single, align=1, header_align=header_align)))) == single


@pytest.mark.parametrize(("width", "height"), [(42, 12), (110, 45)], ids=["tight", "padded"])
def test_a_table_is_found_however_it_is_spaced(width, height):
    table = [["Port", "In 2021", "In 2022"], ["East", "", "7"], ["West", "25", ""]]
    cells = (
        at(50 + width * x, 700 - height * y, it) for y, row in enumerate(table) for x, it in enumerate(row)
    )
    assert rows(read(drawn_pdf("".join(cells)))) == table


def test_rows_with_only_a_label_do_not_end_a_table():
    table = [TABLE[0], *([it, "", "", ""] for it in ("Ayr", "Oban", "Leith")), *TABLE[1:3]]
    assert rows(read(drawn_pdf(grid(table)))) == table


def test_a_currency_sign_belongs_to_the_amount_after_it():
    cells = ((50, "Fees"), (160, "$"), (200, "120"), (221, "$"), (270, "95"))
    drawing = "".join(at(x, y, it, font="C") for y in (700, 686) for x, it in cells)
    assert rows(read(drawn_pdf(drawing))) == [["Fees", "$ 120", "$ 95"]] * 2


def test_the_lines_of_a_cell_stay_together():
    wrapped = at(50, 686, "East", font="C") + at(50, 675, "quay", font="C") + at(270, 686, "25", font="C")
    found = rows(read(drawn_pdf(grid([["Port", "In", "Out"]]) + wrapped + grid([["West", "7"]], top=660))))
    assert found == [["Port", "In", "Out"], ["East quay", "", "25"], ["West", "7", ""]]


def test_borders_part_cells_that_nearly_touch():
    cells = "".join(at(x, y, "abc", font="C") for y in (700, 686) for x in (50, 72, 94))
    assert rows(read(drawn_pdf(f"{cells} 70 680 m 70 710 l S 92 680 m 92 710 l S"))) == [["abc"] * 3] * 2


@pytest.mark.parametrize("header", [[], TABLE[:1]], ids=["bare", "header repeated"])
def test_a_table_goes_on_over_the_page(header):
    more = [["North", "", "", "8"], ["South", "9", "", ""]]
    document = read(drawn_pdf(grid(TABLE, top=200), grid(header + more)))
    assert rows(document) == TABLE + more
    assert by_place(document)[1] == ("page 2", "| North |  |  | 8 |\n| South | 9 |  |  |")


@pytest.mark.parametrize("across", [False, True])
def test_two_columns_of_prose_are_read_one_after_the_other(across):
    lines = [(x, y) for x in (50, 320) for y in range(700, 630, -12)]
    drawn = sorted(lines, key=lambda it: -it[1]) if across else lines
    text = pdf_text("".join(at(x, y, f"{PROSE} x{x}y{y}") for x, y in drawn))
    assert text == "\n".join(f"{PROSE} x{x}y{y}" for x, y in lines)


def test_a_list_is_no_table():
    assert (
        pdf_text(grid([["1.", "Moor"], ["2.", "Unload"], ["3.", "Leave"]])) == "1. Moor\n2. Unload\n3. Leave"
    )
