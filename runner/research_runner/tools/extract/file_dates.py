"""Which of the dates that files carry can be believed."""

from datetime import date, timedelta

# Every file that a library makes from its template carries the template's date.
_TEMPLATE_DATES = {
    "2000-01-01",  # ReportLab
    "2006-08-16",  # PowerPoint
    "2006-09-16",  # Excel
    "2013-01-27",  # python-pptx
    "2013-12-23",  # python-docx
    "2015-06-05",  # Excel
}
_EARLIEST = date(1990, 1, 1)  # earlier dates are unset clocks, such as 1970 or 1980


def plausible_date(dated: str) -> str:
    try:
        day = date.fromisoformat(dated)
    except ValueError:
        return ""
    is_possible = _EARLIEST <= day <= date.today() + timedelta(days=1)  # it is tomorrow somewhere
    return day.isoformat() if is_possible and day.isoformat() not in _TEMPLATE_DATES else ""
