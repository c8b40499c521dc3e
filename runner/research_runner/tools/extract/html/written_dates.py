"""Read a date as a page writes it. One that can be read in two ways, such as 05/06/2014, is not read.

dateparser would guess at those, and at missing days and years.
"""

import re
from datetime import date

from research_core.prose.scripts import fold

# English, German, French, Spanish, Portuguese, Italian, Dutch, Polish and Russian.
_MONTHS = (
    "january januar jänner janvier enero janeiro gennaio januari stycznia января",
    "february februar février febrero fevereiro febbraio februari lutego февраля",
    "march märz mars marzo março maart marca марта",
    "april avril abril aprile kwietnia апреля",
    "may mai mayo maio maggio mei maja мая",
    "june juni juin junio junho giugno czerwca июня",
    "july juli juillet julio julho luglio lipca июля",
    "august août agosto augustus sierpnia августа",
    "september septembre septiembre setembro settembre września сентября",
    "october oktober octobre octubre outubro ottobre października октября",
    "november novembre noviembre novembro listopada ноября",
    "december dezember décembre diciembre dezembro dicembre grudnia декабря",
)
_MONTH_OF = {
    fold(name)[:length]: month
    for month, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"  # juin or juillet
}
_YEAR, _NAME = r"(?P<year>(?:1[89]|20)\d\d)", r"(?P<name>[^\W\d]{3,12})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o|\.)?"
_FORMS = [
    re.compile(rf"(?<![\d.]){form}")
    for form in (
        rf"{_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d)[日일]?",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?=t\d|\d{{6}}\b|$)",
        rf"{_DAY}[ -](?:of |de )?{_NAME},?[ -](?:de )?{_YEAR}(?!\d)",
        rf"\b{_NAME} {_DAY},? (?:\d\d:\d\d:\d\d (?:[a-z]{{3,4}} )?)?{_YEAR}(?!\d)",
        rf"^{_YEAR} {_NAME} {_DAY}(?!\d)",
        rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}(?!\d)",
        rf"(?P<one>\d\d?)[-/](?P<other>\d\d?)[-/]{_YEAR}(?!\d)",
    )
]


def first_date(text: str) -> tuple[date, str, str] | None:
    """The first date in a text, with the folded text before and after it."""
    folded = " ".join(fold(text[:300]).split())
    for match in sorted((it for form in _FORMS for it in form.finditer(folded)), key=lambda it: it.start()):
        if day := _date(match.groupdict()):
            return day, folded[: match.start()], folded[match.end() :]
    return None


def _date(parts: dict[str, str]) -> date | None:
    if "one" in parts:
        month, day = sorted((int(parts["one"]), int(parts["other"])))
        if month != day and day <= len(_MONTHS):
            return None
    else:
        month = _MONTH_OF.get(parts["name"], 0) if "name" in parts else int(parts["month"])
        day = int(parts["day"])
    try:
        return date(int(parts["year"]), month, day)
    except ValueError:
        return None
