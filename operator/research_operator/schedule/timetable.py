"""The times that a cron expression names, read as a CronJob reads it."""

import functools
import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from research_operator.schedule.reasons import Finding, Reason

_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_SECOND = timedelta(seconds=1)


class TimetableError(Exception):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.finding = Finding(reason, message)


class Timetable:
    """Times go in with any zone, and come out in UTC."""

    def __init__(self, expression: str, zone: str | None) -> None:
        self._zone = _zone(zone)
        self._expression = _for_cronsim(expression)

    def after(self, moment: datetime) -> datetime:
        """The first time that is later than `moment`."""
        try:
            # In a repeated hour cronsim can offer that hour's first pass, which is already over.
            for local in CronSim(self._expression, moment.astimezone(self._zone)):
                if (time := local.astimezone(UTC)) > moment:
                    return time
        except CronSimError as error:
            raise _invalid(f"has a {str(error).lower()} field") from error
        raise _invalid("names a day that never comes")

    def latest(self, *, after: datetime, until: datetime) -> datetime | None:
        """The last time in (after, until], by bisection: years of missed minutes cost some 30 steps."""
        found = None
        while after < until:
            middle = after if found is None or until - after <= _SECOND else after + (until - after) / 2
            if (time := self.after(middle)) <= until:
                found = after = time
            else:
                until = middle
        return found


def _invalid(problem: str) -> TimetableError:
    advice = 'Give five fields, such as "0 7 * * MON", or a macro such as @daily.'
    return TimetableError(Reason.INVALID_SCHEDULE, f"spec.schedule {problem}. {advice}")


@functools.cache
def _zones() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime"})


def _zone(name: str | None) -> tzinfo:
    if name is None:
        return UTC
    if name not in _zones():
        message = f"spec.timeZone {name!r} is unknown. Give an IANA name, such as Europe/London."
        raise TimetableError(Reason.UNKNOWN_TIME_ZONE, message)
    return ZoneInfo(name)


def _for_cronsim(expression: str) -> str:
    expression = expression.strip()
    if "TZ=" in expression:
        raise _invalid("names a time zone, which belongs in spec.timeZone")
    if expression.startswith("@") and expression not in _MACROS:
        raise _invalid(f"is none of the macros {', '.join(_MACROS)}")
    fields = _MACROS.get(expression, expression).replace("?", "*").split()
    if len(fields) != 5:
        raise _invalid("does not have five fields")
    minute, hour, day, month, weekday = fields
    return " ".join([minute, hour, _days(day, 1, 31), month, _days(weekday, 0, 6)])


def _days(field: str, first: int, last: int) -> str:
    """Spell out open steps. To cronsim, unlike a CronJob, `*/2` is a wildcard and `1/2` reaches Sunday."""
    terms = field.split(",")
    if "*" in terms or "*/1" in terms:
        return "*"
    terms = [re.sub(r"^\*/", f"{first}/", term) for term in terms]
    return ",".join(re.sub(r"^(\w+)/", rf"\1-{last}/", term) for term in terms)
