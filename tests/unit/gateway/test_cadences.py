from datetime import UTC, datetime

import pytest

from research_core.kube.watches import cron
from research_gateway.cadences import in_words
from research_operator.schedule.timetable import Timetable


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("@daily", "Every day at 00:00 UTC"),
        ("@weekly", "Every Sunday at 00:00 UTC"),
        ("15 * * * *", "Every hour"),
        (" 5 7 ? * MON-FRI", "Every weekday at 07:05 UTC"),
        ("0 18 * * 1,wed,7", "Every Monday, Wednesday and Sunday at 18:00 UTC"),
        ("0 6 15 * *", "Every month on day 15 at 06:00 UTC"),
    ],
)
def test_the_usual_shapes_are_put_in_words(expression, words):
    assert in_words(expression, None) == words


@pytest.mark.parametrize(
    "expression", ["*/5 * * * *", "0 6 1 * 1", "0 6 1 1 *", "0 24 * * *", "0 6 * * 8", "²"]
)
def test_any_other_is_quoted(expression):
    assert in_words(expression, "Asia/Tokyo") == f"On the cron schedule “{expression}”, in Asia/Tokyo"


@pytest.mark.parametrize(
    ("cadence", "day", "first"),
    [("daily", 31, (2, 1)), ("weekly", 31, (2, 7)), ("monthly", 15, (2, 15)), ("monthly", 31, (2, 28))],
)
def test_a_new_watch_first_runs_after_one_period(cadence, day, first):
    now = datetime(2027, 1, day, 9, 41, 30, tzinfo=UTC)
    assert Timetable(cron(cadence, now), None).after(now) == datetime(2027, *first, 9, 41, tzinfo=UTC)
