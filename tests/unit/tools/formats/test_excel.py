import io
import re
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from openpyxl.utils.datetime import MAC_EPOCH

from research_runner.tools.extract.office.number_formats import displayed
from tests.support.file_reading import by_place, read, rows
from tests.support.files import parts_of, saved, workbook, zipped

TABLE = [["Port", "Ships", "Tons"], ["East", "12", "3.5"], ["West", "", "7"]]
VALUES = [TABLE[0], ["East", 12, 3.5], ["West", None, 7]]
ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


def opened(values):
    book = openpyxl.load_workbook(io.BytesIO(workbook({"Data": values})))
    return book, book.active


def edited(file, old, new):
    parts = parts_of(file)
    parts["xl/worksheets/sheet1.xml"], count = re.subn(old, new, parts["xl/worksheets/sheet1.xml"])
    assert count
    return zipped(parts)


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (100.1 - 100, "General", "0.1"),
        (1234567890123.0, "General", "1234567890123"),
        (0.00001, "General", "0.00001"),
        (0.0, "General", "0"),
        (0.125, "0.0%", "12.5%"),
        (0.125, "0%", "13%"),
        (12.5, '0.0"%"', "12.5%"),
        (2.675, "0.00", "2.68"),
        (-0.001, "0.00", "0.00"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (-1234.5, '"$"#,##0', "-$1,235"),
        (-1234.5, ACCOUNTING, "$(1,234.50)"),
        (0, ACCOUNTING, "$-"),
        (-5, "0;[Red]0", "-5"),
        (-5, "0_ ;[Red]\\-0\\ ", "-5"),
        (12_345_678, '0.0,,"M"', "12.3M"),
        (2500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "2.5K"),
        (1234567.891, "# ##0.00", "1,234,567.89"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.75, "# ?/?", "1 3/4"),
        (501, "00000", "00501"),
        (5551234567, "(000) 000-0000", "(555) 123-4567"),
        (12, '0 "days"', "12 days"),
        (12, "0.00 USD", "12.00 USD"),
        (12, "0\\ \\m\\²", "12 m²"),
        (45324, "dd/mm/yyyy", "2024-02-02"),
        (45324.5, "m/d/yy h:mm", "2024-02-02 12:00"),
        (45324, "[$-F800]dddd\\,\\ mmmm\\ d\\,\\ yyyy", "Friday, February 2, 2024"),
        (45324, "mmm yyyy", "Feb 2024"),
        (0.6, "h:mm AM/PM", "2:24 PM"),
        (1.5, "[h]:mm", "36:00"),
        (1e12, "yyyy-mm-dd", "1000000000000"),
    ],
)
def test_a_number_is_shown_as_its_format_shows_it(value, code, text):
    assert displayed(value, code) == text


@pytest.mark.parametrize("epoch", [None, MAC_EPOCH])
def test_each_type_of_cell_is_shown_as_in_excel(epoch):
    book, sheet = opened([list("abcdefghi")])
    book.epoch = epoch or book.epoch
    area = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "3"))
    sheet.append(
        [date(2024, 3, 5), datetime(2024, 3, 5, 9, 30), time(9, 30), timedelta(hours=30), True, "#N/A"]
    )
    sheet["G2"], sheet["H2"], sheet["I2"] = area, 0.25, 30
    sheet["H2"].number_format, sheet["I2"].font = "0%", Font(strike=True)
    moments = ["2024-03-05", "2024-03-05 09:30:00", "9:30:00", "30:00:00"]
    assert rows(read(saved(book)))[1] == [*moments, "TRUE", "#N/A", "10^3", "25%", "~~30~~"]


def test_a_formula_gives_its_saved_result_or_says_that_it_has_none():
    file = workbook({"Data": [["a", "b"], [2, "=A2*3"]]})
    assert rows(read(file))[1] == ["2", "=A2*3 (not calculated)"]
    assert rows(read(edited(file, rb"<v ?/>|<v></v>", b"<v>6</v>")))[1] == ["2", "6"]


def test_one_invalid_number_does_not_cost_the_workbook():
    assert rows(read(edited(workbook({"Data": VALUES}), b">3.5<", b">NaN<")))[1] == ["East", "12", "NaN"]


def test_one_missing_string_does_not_cost_the_workbook():
    file = edited(workbook({"Data": VALUES}), b't="n"><v>3.5<', b't="s"><v>999<')
    assert rows(read(file))[1] == ["East", "12", "(damaged cell)"]


def test_the_zero_that_a_library_writes_for_a_formula_is_no_result():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.add_worksheet().write_row(0, 0, ["Total", "=1+2", 0])
    assert rows(read(file.getvalue())) == [["Total", "=1+2 (not calculated)", "0"]]


@pytest.mark.parametrize("size", [b"A1", b"A1:XFD1048576"])
def test_the_size_that_a_sheet_declares_is_ignored(size):
    assert rows(read(edited(workbook({"Data": VALUES}), b"A1:C3", size))) == TABLE


def test_titles_empty_rows_and_columns_and_filters_leave_the_table_as_it_is():
    book, sheet = opened([["Ports of Zorb"], [], *VALUES[:2], [], VALUES[2]])
    sheet.insert_cols(2)
    sheet.merge_cells("A1:D1")
    sheet.row_dimensions[4].hidden = True
    sheet["XFD1048576"].font = Font(bold=True)
    document = read(saved(book))
    assert document.text.startswith("## Data\n\nPorts of Zorb\n\n| Port |")
    assert rows(document) == TABLE


def test_merged_cells_name_each_column_and_row_that_they_span():
    book, sheet = opened([["Port", 2023, None], [None, "Q1", "Q2"], ["East", 1, 2], [None, None, 4]])
    for cells in ("A1:A2", "B1:C1", "A3:A4", "B3:B4"):
        sheet.merge_cells(cells)
    assert rows(read(saved(book))) == [["Port", "2023 Q1", "2023 Q2"], ["East", "1", "2"], ["East", "", "4"]]


def test_a_second_table_on_a_sheet_has_its_own_header():
    text = read(workbook({"Data": [*VALUES, [], ["Staff"], ["Name", "Age"], ["Ann", 30]]})).text
    assert text.endswith("| West |  | 7 |\n\nStaff\n\n| Name | Age |\n| --- | --- |\n| Ann | 30 |")


def test_each_visible_sheet_is_a_place_and_a_hidden_one_is_left_out():
    book = openpyxl.load_workbook(
        io.BytesIO(workbook({"A": [["x"]], "Old": [["y"]], "Empty": [], "B": [["z"]]}))
    )
    assert not read(saved(book)).truncated
    book["Old"].sheet_state = "hidden"
    document = read(saved(book))
    assert by_place(document) == [("sheet A", "## A\n\nx"), ("sheet B", "## B\n\nz")]
    assert document.truncated


def test_past_the_limit_on_cells_the_first_rows_are_read():
    file = workbook({"Data": VALUES, "More": VALUES})
    document = read(file, cells=6)
    assert (rows(document), document.truncated) == (TABLE[:2], True)
    assert not read(file, cells=16).truncated
