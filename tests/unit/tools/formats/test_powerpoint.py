import io

import pptx
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.support.file_reading import by_place, read, rows
from tests.support.files import saved, slides

BOX = (0, 0, 100, 100)


def opened(*texts):
    return pptx.Presentation(io.BytesIO(slides(texts)))


def test_slides_keep_their_numbers_in_the_order_shown_and_a_hidden_one_is_left_out():
    deck = opened("Last\nc", "First\na", "Backup\nb")
    order = deck.slides._sldIdLst
    order.append(order[0])
    deck.slides[1]._element.set("show", "0")
    document = read(saved(deck))
    assert by_place(document) == [("slide 1", "## First\n\na"), ("slide 3", "## Last\n\nc")]
    assert (document.title, document.truncated) == ("First", True)


def test_groups_raised_text_links_and_speaker_notes_are_read():
    deck = opened("Basin\nIt holds 10")
    slide = deck.slides[0]
    power = slide.placeholders[1].text_frame.paragraphs[0].add_run()
    power.text, power.hyperlink.address = "6", "https://a.example/"
    power.font._element.set("baseline", "30000")
    slide.shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(*BOX).text = "Grouped"
    slide.notes_slide.notes_text_frame.text = "Say it slowly."
    document = read(saved(deck))
    assert document.text == "## Basin\n\nIt holds 10^6\n\nGrouped\n\nSpeaker notes: Say it slowly."
    assert document.links == ["https://a.example/"]


def test_a_table_keeps_its_empty_and_merged_cells():
    deck = opened("Ports")
    table = deck.slides[0].shapes.add_table(3, 3, *BOX).table
    for (row, column), text in {
        (0, 0): "Port",
        (0, 1): "In",
        (0, 2): "Out",
        (1, 0): "East",
        (1, 1): "4",
        (2, 2): "5",
    }.items():
        table.cell(row, column).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    assert rows(read(saved(deck))) == [["Port", "In", "Out"], ["East", "4", ""], ["East", "", "5"]]


def test_a_chart_gives_its_data_as_a_table():
    deck = opened("Share")
    bars, points = CategoryChartData(number_format="0%"), XyChartData()
    bars.categories = ["East", "West"]
    bars.add_series("2022", (0.25, None))
    bars.add_series("2023", (0.3, 0.7))
    points.add_series("Depth").add_data_point(1.5, 12)
    shapes = deck.slides[0].shapes
    shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, *BOX, bars).chart.chart_title.text_frame.text = "By port"
    shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, *BOX, points)
    document = read(saved(deck))
    assert "Chart: By port" in document.text
    assert rows(document)[:3] == [["Category", "2022", "2023"], ["East", "25%", "30%"], ["West", "", "70%"]]
    assert rows(document)[3:] == [["Category", "Depth"], ["1.5", "12"]]
