"""Recognise a stub that only sends the visitor to another page."""

import re

from research_runner.tools.extract.html.page import Block, Page
from research_runner.tools.extract.html.walls import other_statements
from research_runner.tools.urls import canonical

_REFRESH = re.compile(r"\s*([\d.]{0,9})\s*[;,\s]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.IGNORECASE)
_LOCATION = re.compile(
    r"\blocation(?:(?:\.href)?\s{0,9}=|\.(?:replace|assign)\s{0,9}\()\s{0,9}"
    r"(?:(['\"`])(?P<url>[^'\"`\s]{1,2000})\1(?!\s{0,9}\+(?!\s{0,9}(?:window\.)?location\.))"
    r"|(?P<name>\w{1,40})\b(?![.(]))"
)
_SAYS_SO = re.compile(
    r"redirect|forwarded|(?:has|have|was|is|page|document|object) (?:now |been |permanently )?moved"
    r"|moved (?:to|here|perm)"
    r"|weiter(?:ge)?leit|umgezogen|redirig|reindirizz|перенаправ|跳转|重定向|リダイレクト|移動しました",
    re.IGNORECASE,
)
_POINTS_AT_THE_LINK = re.compile(
    r"not (?:\w+ ){0,2}redirect|redirecting|(?:be|being) redirected|(?:page|document|object) (?:has )?moved"
    r"|nicht (?:\w+ ){0,2}weitergeleitet|pas (?:\w+ )?redirigé",
    re.IGNORECASE,
)
_LONGEST_STUB = 500
_LONGEST_DELAY = 30  # seconds; a page that waits longer is there to be read


def redirect_of(page: Page, content: list[Block], url: str, base: str) -> str:
    """The address that the page leads to, or nothing if it is worth reading itself."""
    size = sum(block.prose for block in content)
    if size > _LONGEST_STUB:
        return ""
    text = " ".join(block.text[:_LONGEST_STUB] for block in content)
    says_so = _SAYS_SO.search(f"{page.metadata.title} {text}") is not None
    is_blank = size < 100 and not other_statements(content)
    targets = []
    if refresh := _REFRESH.match(page.metadata.refresh[:2100]):
        delay = int(refresh[1].partition(".")[0] or 0)
        if (delay <= _LONGEST_DELAY and (says_so or is_blank)) or (
            delay == 0 and not page.metadata.refresh_is_fallback
        ):
            targets.append(refresh[2].strip())
    if (says_so and other_statements(content) < 100) or (is_blank and size < 30):
        targets += _scripted(page.metadata.scripts, is_announced=says_so)
    links = {link for block in content for link in block.links}
    if len(links) == 1 and size < 200 and _POINTS_AT_THE_LINK.search(text) and not other_statements(content):
        targets += links
    addresses = (canonical(target, base) for target in targets)
    return next((address for address in addresses if address and address != canonical(url)), "")


def _scripted(scripts: list[str], *, is_announced: bool) -> list[str]:
    targets = []
    for script in scripts:
        # An application's shell is blank too, and its code sets the location when something happens.
        if not is_announced and (len(script) > 500 or re.search(r"\bif\b|click|catch", script)):
            continue
        for location in _LOCATION.finditer(script):
            value = location["name"] and re.search(
                rf"\b{location['name']}\s*=\s*['\"]([^'\"\s]+)['\"]\s*[;\n]", script
            )
            if target := location["url"] or (value and value[1]):
                targets.append(target.replace("\\/", "/"))
    return targets
