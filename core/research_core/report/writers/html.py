"""A report as HTML: its text, a summary of the verdicts, and the cards that its citations open."""

from base64 import b64encode
from datetime import datetime
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from research_core.api.evidence import Evidence
from research_core.document import is_file
from research_core.report.labels import MEANINGS, checker_of
from research_core.report.publication import Publication
from research_core.report.quoting import is_web_url, quoted
from research_core.report.writers.html_body import Body
from research_core.text import clean, one_line

_TEMPLATES = files("research_core.report") / "templates"
STYLESHEET = "\n".join((_TEMPLATES / name).read_text("utf-8") for name in ("base.css", "report.css"))
_STYLE_HASH = b64encode(sha256(STYLESHEET.encode()).digest()).decode()


def _cleaned(value: object) -> object:
    return clean(value) if type(value) is str else value


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M %Z}".strip()


_ENVIRONMENT = Environment(
    loader=PackageLoader("research_core.report"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_cleaned,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters.update(time=_time, one_line=one_line, checker=checker_of)
_ENVIRONMENT.tests["file"] = is_file
_ENVIRONMENT.tests["web_url"] = is_web_url


def export(publication: Publication) -> str:
    """A whole page that loads nothing, and whose policy would stop it if it tried."""
    body = Body(publication.tree, publication.evidence.claims_by_id())
    return _ENVIRONMENT.get_template("page.html").render(
        title=publication.title,
        has_heading=bool(body.heading),
        article=_article(body, publication.evidence),
        stylesheet=Markup(STYLESHEET),
        style_hash=_STYLE_HASH,
    )


def render_page(*, title: str, markdown: str, evidence: Evidence | None) -> str:
    return export(Publication(title, markdown, evidence or Evidence()))


def render_report(markdown: str, evidence: Evidence | None) -> Markup:
    """One `<article>`, to be styled by STYLESHEET. It needs no script; use it once on a page."""
    evidence = evidence or Evidence()
    return _article(Body(Publication("", markdown, evidence).tree, evidence.claims_by_id()), evidence)


def _article(body: Body, evidence: Evidence) -> Markup:
    sources, claims = {source.id: source for source in evidence.sources}, evidence.claims_by_id()
    html = _ENVIRONMENT.get_template("report.html").render(
        body=body,
        evidence=evidence,
        sources=sources,
        claims=claims,
        counts=evidence.counts().model_dump(),
        all_cite=all(claim.sources for claim in evidence.claims),
        flags_uncited=any(claim.checked_by and not claim.sources for claim in evidence.claims),
        meanings=MEANINGS,
        quoted={number: quoted(claim, sources) for number, claim in claims.items()},
        unplaced=[number for number in claims if number not in body.placed],
    )
    return Markup(html)
