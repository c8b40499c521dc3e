import pytest

from research_gateway.pages.differences import marked


@pytest.mark.parametrize(
    ("before", "after", "old", "new"),
    [
        (
            "It costs 1,200.50 now.",
            "It costs 1,250.50 now.",
            "<del>1,200.50</del> now.",
            "<ins>1,250.50</ins> now.",
        ),
        ("It is open.", "It is no longer open.", "It is open.", "is <ins>no longer</ins> open."),
        ("運賃は110円です。", "運賃は120円です。", "は<del>110</del>円", "は<ins>120</ins>円"),
        ("किराया कम है", "किराया ज़्यादा है", "<del>कम</del>", "<ins>ज़्यादा</ins>"),
        ("a <b> c", "a <i> c", "&lt;<del>b</del>&gt;", "&lt;<ins>i</ins>&gt;"),
    ],
)
def test_whole_words_and_numbers_are_marked(before, after, old, new):
    marked_before, marked_after = marked(before, after)
    assert marked_before.count(old) == marked_after.count(new) == 1


@pytest.mark.parametrize(
    "texts",
    [
        ("The same\nwords.", "The  same words."),
        ("", "Only a new one."),
        ("The morning boat leaves from the north quay", "Dogs need a ticket of their own"),
    ],
)
def test_texts_that_are_alike_or_have_nothing_in_common_get_no_marks(texts):
    assert marked(*texts) == texts


def test_a_long_passage_is_cut_down_to_the_words_around_its_marks():
    start, end = (" ".join(f"{word}{n}" for n in range(200)) for word in ("before", "after"))
    for html in marked(f"{start} 110 {end}", f"{start} 120 {end}"):
        assert len(html) < 350
        assert html.count("[…]") == 2
        assert "before199 <" in html
        assert "> after0" in html
