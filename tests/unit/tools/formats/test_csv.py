import pytest

from tests.support.file_reading import read, rows

CLEAN = "Port,Ships,Note\nMálaga,12,Café €\nWest,,Closed\n"
TABLE = [["Port", "Ships", "Note"], ["Málaga", "12", "Café €"], ["West", "", "Closed"]]


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(it) for it in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace("\n", it) for it in ("\r\n", "\r", "\n\n", ",,\n", "\n,,\n")),
        *(CLEAN.replace(",", it) for it in (";", "\t", "|", ", ")),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Ports of Zorb, by size\n\n" + CLEAN.replace(",", ";"),
        "Ports of Zorb,,\nExported today,,\n" + CLEAN,
        CLEAN.replace("Café €", '"Café\r\n€"'),
        CLEAN + "\x1a",
        CLEAN.replace("West", "We\0st"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert rows(read(data, "ports.csv")) == TABLE


@pytest.mark.parametrize("name", ["ports", "ports.txt", "ports.xls", "PORTS.CSV"])
def test_a_table_is_known_without_its_extension(name):
    assert rows(read(CLEAN, name)) == TABLE


@pytest.mark.parametrize(
    "text", ["Well, no\nYes, yes\nOh, fine", "a = 1;\nb = 2;\nc = 3;", "\tone\n\ttwo\n\tthree"]
)
def test_other_text_is_not_taken_for_a_table(text):
    assert read(text, "notes.txt").text == text.strip()


def test_decimal_commas_do_not_split_cells():
    assert rows(read("Port;Tons\nEast;1,5\nWest;2,5\n", "a.csv"))[1] == ["East", "1,5"]


def test_a_single_column_keeps_its_decimal_commas():
    assert read("Tons\r\n1,5\r\n20\r\n2,25\r\n", "a.csv").text == "Tons\n1,5\n20\n2,25"


def test_numbers_on_two_lines_of_a_cell_stay_two_numbers():
    assert rows(read('Port,Tons\nEast,"12\n345"\n', "a.csv"))[1] == ["East", "12; 345"]


def test_ragged_rows_and_an_unclosed_quotation_mark_lose_nothing():
    found = rows(read('a,b,c\n1\n2,"open,4\n5,6,7,8\n', "a.csv"))
    assert found == [["a", "b", "c", ""], ["1", "", "", ""], ["2", '"open', "4", ""], ["5", "6", "7", "8"]]


@pytest.mark.parametrize("limit", [{"text_bytes": 26}, {"characters": 57}, {"cells": 4}, {"rows": 2}])
def test_past_a_limit_only_whole_rows_are_read(limit):
    document = read("Port,Tons\nEast,1250\nWest,1250\n", "a.csv", **limit)
    assert (rows(document), document.truncated) == ([["Port", "Tons"], ["East", "1250"]], True)
