from datetime import UTC, datetime, timedelta

import pytest

from research_gateway.pages.filters import ago, clock

NOW = datetime(2025, 3, 20, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("seconds", "text"),
    [
        (-5, "just now"),
        (59, "just now"),
        (60, "1 minute ago"),
        (7300, "2 hours ago"),
        (12 * 86400, "8 Mar 2025"),
    ],
)
def test_an_age_is_told_in_its_largest_unit(seconds, text):
    assert ago(NOW - timedelta(seconds=seconds), NOW) == text


@pytest.mark.parametrize(("seconds", "text"), [(-1, "0:00"), (67, "1:07"), (3667, "1:01:07")])
def test_elapsed_time_reads_like_a_stopwatch(seconds, text):
    assert clock(timedelta(seconds=seconds)) == text
