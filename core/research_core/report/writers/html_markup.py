"""Elements and attributes with their content escaped, for the parts of the HTML writer."""

from collections.abc import Mapping

from markupsafe import Markup

from research_core.prose.locales import Locale

Attributes = Mapping[str, object]


def attributes(values: Attributes) -> Markup:
    """None and False leave one out. An empty value stays, since `lang=""` says that a language is unknown."""
    present = ((name, value) for name, value in values.items() if value is not None and value is not False)
    return Markup().join(Markup(' {}="{}"').format(name, value) for name, value in present)


def element(tag: str, content: str, values: Attributes | None = None) -> Markup:
    return Markup("<{0}{1}>{2}</{0}>").format(tag, attributes(values or {}), content)


def language(locale: Locale) -> Attributes:
    """Never `dir="auto"`, which goes by the first letter and so turns an Arabic line that opens on a name."""
    return {"lang": locale.tag, "dir": locale.direction}
