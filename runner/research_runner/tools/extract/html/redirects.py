"""Recognise a stub that only sends the visitor to another page."""

import re

from research_runner.tools.extract.html.page import Block, Page
from research_runner.tools.extract.html.walls import other_statements, states_a_figure
from research_runner.tools.urls import canonical

_REFRESH = re.compile(r"\s*([\d.]{0,9})\s*[;,\s]\s*(?:url\s*=\s*)?['\"]?([^'\"]+)", re.IGNORECASE)
_LOCATION = re.compile(
    r"(?:\b(?:window|document|top|self|parent)\.|(?<![\w.])(?<!var )(?<!let )(?<!const ))"
    r"location(?:(?:\.href)?\s{0,9}=|\.(?:replace|assign)\s{0,9}\()\s{0,9}"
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
    r"not (?:\w+ ){0,2}redirect|redirect(?:ing| notice)|if nothing happens"
    r"|(?:be|being) redirected|(?:page|document|object) (?:has )?moved"
    r"|nicht (?:\w+ ){0,2}weitergeleitet|pas (?:\w+ )?redirigé",
    re.IGNORECASE,
)
# A script that only sets the location has no condition, no long timer, and no function but a timer's.
_TIMER = re.compile(r"(?:setTimeout\s{0,9}\(|onload\s{0,9}=)\s{0,9}(?:function|\(\)\s{0,9}=>)")
_WAITS = re.compile(r"\b(?:if|function|catch|case)\b|=>|&&|/\*|(?<!\S)//|\s\?|[,*]\s{0,9}\d{5}|\d\s{0,9}\*")
_LONGEST_STUB = 500
_LONGEST_DELAY = 30  # seconds; a page that waits longer is there to be read


def redirect_of(page: Page, content: list[Block], url: str, base: str) -> str:
    """The address that the page leads to, or nothing if it is worth reading itself."""
    size = sum(block.prose for block in content)
    if size > _LONGEST_STUB:
        return ""
    text = " ".join(block.text[:_LONGEST_STUB] for block in content)
    has_figure = states_a_figure(content)
    says_so = _SAYS_SO.search(f"{page.metadata.title} {text}") is not None
    is_blank = size < 100 and not (has_figure or other_statements(content))
    targets = []
    if refresh := _REFRESH.match(page.metadata.refresh[:2100]):
        delay = int(refresh[1].partition(".")[0] or 0)
        if (delay <= _LONGEST_DELAY and (says_so or is_blank)) or (
            delay == 0 and not page.metadata.refresh_is_fallback
        ):
            targets.append(refresh[2].strip())
    if not has_figure:
        # An application's shell is blank too, and its code sets the location when something happens.
        is_announced = says_so and other_statements(content) < 100
        targets += _scripted([it for it in page.metadata.scripts if is_announced or _runs_at_once(it)])
    links = {link for block in content for link in block.links}
    is_brief = size < 200 and not has_figure and other_statements(content) < 40
    if len(links) == 1 and is_brief and _POINTS_AT_THE_LINK.search(text):
        targets += links
    addresses = (canonical(target, base) for target in targets)
    return next((address for address in addresses if address and address != canonical(url)), "")


def _runs_at_once(script: str) -> bool:
    return len(script) <= _LONGEST_STUB and not _WAITS.search(_TIMER.sub("", script))


def _scripted(scripts: list[str]) -> list[str]:
    targets = []
    for script in scripts:
        for location in _LOCATION.finditer(script):
            value = location["name"] and re.search(
                rf"\b{location['name']}\s*=\s*['\"]([^'\"\s]+)['\"]\s*[;\n]", script
            )
            if target := location["url"] or (value and value[1]):
                targets.append(target.replace("\\/", "/"))
    return targets
