"""The templates' filters for times, messages, and the language and direction of a text."""

import re
from datetime import UTC, datetime, timedelta

from markupsafe import Markup

from research_core.prose import locales
from research_core.prose.locales import Locale
from research_core.report.writers import html_markup
from research_core.text import counted

_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"))


def ago(moment: datetime, now: datetime | None = None) -> str:
    seconds = int(((now or datetime.now(UTC)) - moment).total_seconds())
    if seconds >= 7 * 86400:
        return f"{moment.day} {moment:%b %Y}"
    for size, unit in _UNITS:
        if seconds >= size:
            return f"{counted(seconds // size, unit)} ago"
    return "just now"


def ahead(moment: datetime, now: datetime | None = None) -> str:
    seconds = (moment - (now or datetime.now(UTC))).total_seconds()
    for size, unit in _UNITS:
        if seconds >= size:
            return f"in {counted(round(seconds / size), unit)}"
    return "now"


def clock(elapsed: timedelta) -> str:
    minutes, seconds = divmod(max(int(elapsed.total_seconds()), 0), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def words(name: str) -> str:
    """AwaitingApproval as "Awaiting approval"."""
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name).capitalize()


def sentence(text: str) -> str:
    """A message as a sentence. A first word that may be a name or a field keeps its case."""
    text = re.sub("^[a-z]+ ", lambda word: word[0].capitalize(), text)
    return text if text.endswith((".", "?", "!", "…")) else f"{text}."


def locale_of(text: str, around: Locale | str = "") -> Locale:
    """`around` is the report or the question that it belongs to, which settles a text of mixed scripts."""
    if isinstance(around, str):
        around = locales.of(around or text) or Locale()
    return around.of_own_text(text)


def language(text: str, around: Locale | str = "") -> Markup:
    """The `lang` and `dir` attributes of the element that holds it."""
    return html_markup.attributes(html_markup.language(locale_of(text, around)))
