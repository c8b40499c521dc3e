from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_operator.schedule.timetable import Timetable, TimetableError


def utc(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def times(expression: str, start: str, count: int, zone: str | None = None) -> list[str]:
    timetable, time, found = Timetable(expression, zone), utc(start), []
    for _ in range(count):
        time = timetable.after(time)
        found.append(f"{time:%m-%d %H:%M}")
    return found


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("@hourly", ["03-04 11:00", "03-04 12:00"]),
        ("@daily", ["03-05 00:00", "03-06 00:00"]),
        ("@midnight", ["03-05 00:00", "03-06 00:00"]),
        ("@weekly", ["03-08 00:00", "03-15 00:00"]),
        ("@monthly", ["04-01 00:00", "05-01 00:00"]),
        ("@yearly", ["01-01 00:00", "01-01 00:00"]),
        ("@annually", ["01-01 00:00", "01-01 00:00"]),
        (" 0 7 ? * mon ", ["03-09 07:00", "03-16 07:00"]),
        ("0 0 13 * FRI", ["03-06 00:00", "03-13 00:00"]),
        # A stepped day is no wildcard, so either day field is enough.
        ("0 0 */10 * FRI", ["03-06 00:00", "03-11 00:00", "03-13 00:00"]),
        ("0 0 * * 1/2", ["03-06 00:00", "03-09 00:00", "03-11 00:00"]),
        ("0 0 * * */3", ["03-07 00:00", "03-08 00:00", "03-11 00:00"]),
    ],
)
def test_an_expression_means_what_it_does_on_a_cronjob(expression, expected):
    assert times(expression, "2026-03-04 10:20", len(expected)) == expected


def test_a_time_that_spring_skips_runs_when_the_gap_ends():
    # London goes from 01:00 GMT to 02:00 BST on 29 March.
    assert times("30 1 * * *", "2026-03-28 00:00", 3, "Europe/London") == [
        "03-28 01:30",
        "03-29 01:00",
        "03-30 00:30",
    ]


def test_a_time_that_autumn_repeats_runs_once():
    # London goes from 02:00 BST back to 01:00 GMT on 25 October.
    assert times("30 1 * * *", "2026-10-24 00:00", 3, "Europe/London") == [
        "10-24 00:30",
        "10-25 00:30",
        "10-26 01:30",
    ]
    assert times("30 1 * * *", "2026-10-25 01:10", 1, "Europe/London") == ["10-26 01:30"]


@pytest.mark.parametrize("day", ["2026-03-28", "2026-10-24"])
def test_an_hourly_schedule_keeps_its_pace_through_both_changes(day):
    found = [utc(f"2026-{time}") for time in times("15 * * * *", f"{day} 20:00", 10, "Europe/London")]
    assert {later - earlier for earlier, later in pairwise(found)} == {timedelta(hours=1)}


@pytest.mark.parametrize(
    ("expression", "zone", "reason", "words"),
    [
        ("every day", None, "InvalidSchedule", "five fields"),
        ("* * * * * *", None, "InvalidSchedule", "five fields"),
        ("61 * * * *", None, "InvalidSchedule", "bad minute"),
        ("0 0 31 2 *", None, "InvalidSchedule", "bad day-of-month"),
        ("@every 1h", None, "InvalidSchedule", "@hourly"),
        ("CRON_TZ=UTC 0 0 * * *", None, "InvalidSchedule", "spec.timeZone"),
        ("@daily", "Mars/Olympus", "UnknownTimeZone", "Mars/Olympus"),
        ("@daily", "Europe", "UnknownTimeZone", "IANA"),
        ("@daily", "../UTC", "UnknownTimeZone", "IANA"),
        ("@daily", "localtime", "UnknownTimeZone", "IANA"),
    ],
)
def test_a_bad_expression_or_zone_says_what_is_wrong(expression, zone, reason, words):
    with pytest.raises(TimetableError, match=words) as caught:
        Timetable(expression, zone).after(utc("2026-01-01"))
    assert caught.value.finding.reason == reason


@settings(max_examples=300)
@given(st.lists(st.text("0123456789*/,-?L#W", min_size=1, max_size=4) | st.just("*"), min_size=5, max_size=5))
def test_any_expression_gives_a_later_time_or_a_reason(fields):
    start = utc("2026-01-01")
    try:
        outcome = Timetable(" ".join(fields), "Europe/London").after(start) > start
    except TimetableError as error:
        outcome = error.finding.reason == "InvalidSchedule"
    assert outcome


CHANGES = [
    ("Europe/London", "2026-03-29 01:00"),
    ("Europe/London", "2026-10-25 01:00"),
    ("America/Santiago", "2026-09-06 04:00"),  # midnight itself is skipped
    ("America/Santiago", "2026-04-05 03:00"),
    ("Australia/Lord_Howe", "2026-10-03 15:30"),  # by half an hour
    ("Australia/Lord_Howe", "2026-04-04 15:00"),
]


@settings(max_examples=300)
@given(
    change=st.sampled_from(CHANGES),
    expression=st.sampled_from(["30 1 * * *", "0,45 0-2 * * *", "*/20 * * * *", "@hourly", "@daily"]),
    since=st.integers(-200_000, 7200),
    until=st.integers(-7200, 10_000),
)
def test_the_latest_missed_time_is_the_one_that_a_running_operator_would_have_reached(
    change, expression, since, until
):
    zone, moment = change
    timetable = Timetable(expression, zone)
    start, end = (utc(moment) + timedelta(seconds=offset) for offset in (since, until + 0.25))
    walked = None
    while (time := timetable.after(walked or start)) <= end:
        walked = time
    assert timetable.latest(after=start.astimezone(ZoneInfo("UTC")), until=end) == walked


def test_ten_years_of_missed_minutes_take_few_steps(monkeypatch):
    timetable, asked = Timetable("* * * * *", "Europe/London"), []
    after = timetable.after
    monkeypatch.setattr(timetable, "after", lambda moment: asked.append(moment) or after(moment))
    assert timetable.latest(after=utc("2016-06-01"), until=utc("2026-06-01 12:00:30")) == utc(
        "2026-06-01 12:00"
    )
    assert len(asked) < 40
