from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from research_runner.passages import select

FILLER = "Gardeners water their roses early in the morning.\n" * 100


def shown(text, query, **options):
    return [text[start:end] for start, end in select(text, query, **options)]


def test_a_short_page_comes_back_whole():
    assert shown("One.\n\nTwo.\n", "other", limit=100) == ["One.\n\nTwo.\n"]


@pytest.mark.parametrize(
    ("filler", "fact", "query"),
    [
        (FILLER, "The server terminates idle sessions.", "How is an idle session terminated?"),
        ("园丁每天清晨给玫瑰浇水。" * 200, "数据库会终止空闲会话。", "空闲会话如何终止"),
        ("庭師は毎朝バラに水をやります。" * 200, "サーバーは待機中の接続を切ります。", "待機中の接続"),
        ("ชาวสวนรดน้ำกุหลาบทุกเช้า\n" * 200, "ฐานข้อมูลจะยุติเซสชัน\n", "การยุติเซสชัน"),
    ],
    ids=["English", "Chinese", "Japanese", "Thai"],
)
def test_the_answer_is_found_deep_in_a_page(filler, fact, query):
    assert fact.strip() in "".join(shown(f"{filler}{fact}\n{filler}", query, limit=120))


def test_a_row_comes_with_its_header():
    rows = "".join(f"| option{'s' * n} | off |\n" for n in range(40))
    text = f"{FILLER}| Setting | Default |\n|---|---|\n{rows}| timeout | 30 |\n{rows}"
    pieces = "\n".join(shown(text, "timeout", limit=150))
    assert "| Setting | Default |" in pieces
    assert "| timeout | 30 |" in pieces


def test_a_sentence_comes_with_its_heading():
    text = f"{FILLER}## Version 14\n{FILLER[:500]}It adds a timeout.\n{FILLER}"
    assert shown(text, "timeout", limit=200)[0] == "## Version 14"


def test_a_hard_wrapped_sentence_stays_whole():
    fact = "The server ends each session that has been idle for longer\nthan the timeout allows."
    assert any(fact in piece for piece in shown(f"{FILLER}{fact}\n{FILLER}", "timeout", limit=100))


def test_with_no_shared_word_the_whole_page_is_sampled():
    spans = select(FILLER, "数据库", limit=600)
    assert spans[0][0] == 0
    assert spans[-1][1] > len(FILLER) * 0.8


def test_asking_for_more_ends_with_the_whole_page_shown():
    text, seen = f"{FILLER}A timeout.\n{FILLER}", []
    while spans := select(text, "timeout", limit=700, skip=seen):
        seen += spans
    assert " ".join(text[start:end] for start, end in sorted(seen)).split() == text.split()


PIECES = [
    "cat ",
    "Dog. ",
    "\n",
    "\n\n",
    "| a |",
    "# ",
    "```",
    "猫狗。",
    "12",
    " ",
    "x" * 90,
    "\r\n",
    "\u2028",
]


@given(st.lists(st.sampled_from(PIECES), max_size=150).map("".join), st.integers(0, 400))
def test_spans_are_ordered_new_and_within_the_limit(text, limit):
    first = select(text, "cat 12 猫狗", limit=limit)
    second = select(text, "cat 12 猫狗", limit=limit, skip=first)
    for spans in (first, second):
        assert spans == sorted(spans)
        assert all(0 <= start < end <= len(text) for start, end in spans)
        assert sum(end - start for start, end in spans) <= limit
    assert all(before[1] <= after[0] for before, after in pairwise(sorted(first + second)))
