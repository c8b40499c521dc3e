"""Elements and attributes with their content escaped, and the Jinja settings that all pages share."""

from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from research_core.document import is_file
from research_core.prose.locales import Locale
from research_core.report.quoting import is_web_url
from research_core.text import clean, one_line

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


def environment(package: str) -> Environment:
    """For a package's templates. Every value is escaped, and cleaned of control characters."""
    made = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: clean(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters.update(one_line=one_line)
    made.tests.update(file=is_file, web_url=is_web_url)
    return made
