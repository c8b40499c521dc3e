"""A report as HTML: its text, a summary of the verdicts, and the cards that its citations open."""

from base64 import b64encode
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from importlib.resources import files

from markupsafe import Markup

from research_core.api.evidence import Claim, Evidence
from research_core.prose.locales import ENGLISH, Locale
from research_core.report.labels import MEANINGS, checker_of, why_unchecked
from research_core.report.publication import Publication
from research_core.report.writers.html_body import Body
from research_core.report.writers.html_markup import attributes, environment, language

_TEMPLATES = files("research_core.report") / "templates"
_STYLES = ("base.css", "report.css", "cards.css", "print.css")
STYLESHEET = "\n".join((_TEMPLATES / name).read_text("utf-8") for name in _STYLES)
STYLE_HASH = b64encode(sha256(STYLESHEET.encode()).digest()).decode()


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M %Z}".strip()


def _language(locale: Locale) -> Markup:
    return attributes(language(locale))


def _locale_of_reason(claim: Claim) -> Locale:
    """The rules in code give theirs in English, whatever they quote. A judge may answer in any language."""
    own = ENGLISH.of_quotation(claim.reason)
    is_by_a_rule = claim.checked_by not in (None, "judge")
    return ENGLISH if is_by_a_rule or (own.script, own.tag) == ("LATIN", "") else own


_ENVIRONMENT = environment("research_core.report")
_ENVIRONMENT.filters.update(
    time=_time,
    checker=checker_of,
    why_unchecked=why_unchecked,
    language=_language,
    locale_of_reason=_locale_of_reason,
)
_ENVIRONMENT.globals["meanings"] = MEANINGS


@dataclass(frozen=True)
class Article:
    html: Markup
    """One `<article>`, to be styled by STYLESHEET. It needs no script; use it once on a page."""
    title: str | None
    """The report's own, which is then the article's main heading."""
    locale: Locale


def export(publication: Publication) -> str:
    """A whole page that loads nothing, and whose policy would stop it if it tried."""
    return _ENVIRONMENT.get_template("page.html").render(
        question=publication.title,
        article=article(publication),
        stylesheet=Markup(STYLESHEET),
        style_hash=STYLE_HASH,
    )


def render_page(*, title: str, markdown: str, evidence: Evidence | None) -> str:
    return export(Publication(title, markdown, evidence or Evidence()))


def render_report(markdown: str, evidence: Evidence | None) -> Markup:
    """The `html` of its `Article`."""
    return article(Publication("", markdown, evidence or Evidence())).html


def article(publication: Publication) -> Article:
    body, evidence = Body(publication), publication.evidence
    claims = evidence.claims_by_id()
    html = _ENVIRONMENT.get_template("report.html").render(
        body=body,
        evidence=evidence,
        locale=publication.locale,
        with_passages=publication.with_passages,
        sources={source.id: source for source in evidence.sources},
        counts=evidence.counts().model_dump(),
        unchecked=sum(bool(claim.unchecked) for claim in evidence.claims),
        all_cite=all(claim.sources for claim in evidence.claims),
        flags_uncited=any(claim.checked_by and not claim.sources for claim in evidence.claims),
        failed={number: claim for number, claim in claims.items() if claim.verdict == "unsupported"},
        unplaced={number: claim for number, claim in claims.items() if number not in body.lines.placed},
    )
    return Article(Markup(html), body.title, publication.locale)
