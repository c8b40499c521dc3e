"""A schedule's cron expression in words, for the shapes that people usually write.

cron-descriptor knows more shapes, but refuses macros such as @daily, and needs Babel's locale data.
"""

import re

_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}
_DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_DAY_NAMES = {"7": "Sunday"} | {key: day for n, day in enumerate(_DAYS) for key in (str(n), day[:3].lower())}


def in_words(expression: str, zone: str | None) -> str:
    """Any other shape is quoted, since a wrong reading is worse than none."""
    expression, zone = expression.strip(), zone or "UTC"
    if expression in ("@yearly", "@annually"):
        return f"Every year on 1 January at 00:00 {zone}"
    match _MACROS.get(expression, expression).replace("?", "*").lower().split():
        case [minute, "*", "*", "*", "*"] if _is_within(minute, 0, 59):
            return "Every hour"
        case [minute, hour, day, "*", weekday] if _is_within(minute, 0, 59) and _is_within(hour, 0, 23):
            if days := _days(day, weekday):
                return f"Every {days} at {int(hour):02}:{int(minute):02} {zone}"
    return f"On the cron schedule “{expression}”, in {zone}"


def _days(day: str, weekday: str) -> str | None:
    if weekday == "*":
        return "day" if day == "*" else f"month on day {int(day)}" if _is_within(day, 1, 31) else None
    if day != "*":
        return None
    if weekday in ("1-5", "mon-fri"):
        return "weekday"
    if not set(listed := weekday.split(",")) <= _DAY_NAMES.keys():
        return None
    *others, last = dict.fromkeys(_DAY_NAMES[it] for it in listed)
    return f"{', '.join(others)} and {last}" if others else last


def _is_within(field: str, least: int, most: int) -> bool:
    return re.fullmatch("[0-9]{1,2}", field) is not None and least <= int(field) <= most
