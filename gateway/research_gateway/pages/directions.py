"""The language and direction of a question, and of what a model wrote about it."""

from markupsafe import Markup

from research_core.prose import locales
from research_core.prose.locales import Locale
from research_core.report.writers import html_markup


def locale_of(text: str, around: Locale | str = "") -> Locale:
    """`around` is the report or the question that it belongs to, which settles a text of mixed scripts."""
    if isinstance(around, str):
        around = locales.of(around or text) or Locale()
    return around.of_own_text(text)


def language(text: str, around: Locale | str = "") -> Markup:
    """The `lang` and `dir` attributes of the element that holds it."""
    return html_markup.attributes(html_markup.language(locale_of(text, around)))


FILTERS = {"locale": locale_of, "language": language}
