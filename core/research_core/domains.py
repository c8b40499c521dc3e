"""Domain rules as people type them: pasted addresses, patterns from other tools, several in one entry.

A URL parser reads none of these forms, so they are reduced to host names here. `urls` does the matching.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from ipaddress import ip_address
from typing import TYPE_CHECKING

from research_core.text import one_line
from research_core.typed import visible

if TYPE_CHECKING:  # the extraction process imports this, and is spared pydantic
    from research_core.api.task import Sources

_BETWEEN_RULES = re.compile(r"[\s,;|、]+")
# A URL's path may hold commas, unless another URL follows.
_PATH = re.compile(r"(://[^\s/,;]+)/(?:(?![,;|]https?:)\S)*")
_MARKDOWN_LINK = re.compile(r"\[[^\[\]]*\]\(([^()]*)\)")
_WRAPPING = "\"'`<>(){}“”‘’«»^"
_BEFORE_HOST = re.compile(r"-?(?:site:|domain:)|[a-z*]*:?//+|https?:/?|[^/]*@")
_FILLERS = {"or", "and", "-", "*", "•", "site:"}
_LABELS = re.compile(r"[\w-]{1,63}(?:\.[\w-]{1,63})*")
# A rule of one word has usually lost its top-level domain, unless it is one of these or a country's.
_ENDINGS = {"com", "org", "net", "gov", "edu", "mil", "int", "info", "biz", "internal", "local", "localhost"}


def names_in(typed: str) -> list[str]:
    """The hosts that one entry names, in small letters. One that is no host is kept, and matches nothing."""
    return [name.lstrip("*.") or name for name in _rules(typed)]


def warnings(sources: Sources | None) -> list[str]:
    """A sentence for each rule that cannot match, or is unlikely to."""
    return list(dict.fromkeys(message for _, message, _ in _problems(sources)))[:20]


def refusal(sources: Sources | None) -> str | None:
    """Why a client should not create a task with these rules: one of them can never match."""
    return next(iter(refusals(sources).values()), None)


def refusals(sources: Sources | None) -> dict[str, str]:
    """For each field with a rule that can never match, the first such message."""
    return {field: message for field, message, is_certain in reversed([*_problems(sources)]) if is_certain}


def _rules(typed: str) -> list[str]:
    text = unicodedata.normalize("NFKC", typed).replace("。", ".").lower()
    text = visible(_MARKDOWN_LINK.sub(r"\1", text))
    words = _BETWEEN_RULES.split(_PATH.sub(r"\1", text))
    rules = [_host(word.strip(_WRAPPING)) or word for word in words if word and word not in _FILLERS]
    return rules or [typed.strip()] * bool(typed.strip())


def _host(word: str) -> str:
    if re.fullmatch(r"[\d.]+/\d{1,2}", word):
        return word  # a CIDR range stays whole and is refused, where cutting it would leave one address
    while (before := _BEFORE_HOST.match(word)) and before[0]:
        word = word[before.end() :]
    host = re.split(r"[/?#\\]", word)[0].strip(_WRAPPING)
    if _is_address(bare := re.sub(r"^\[(.*)\](:\d*)?$", r"\1", host)):
        return bare
    return re.sub(r":(\d*|\*)$", "", host.strip("[]" + _WRAPPING)).rstrip(".")


def _is_address(text: str) -> bool:
    try:
        ip_address(text)
    except ValueError:
        return False
    return True


def _problems(sources: Sources | None) -> Iterator[tuple[str, str, bool]]:
    """The field, the message, and whether the rule is certain never to match."""
    if sources is None:
        return
    fields = {"includeDomains": sources.include_domains, "excludeDomains": sources.exclude_domains}
    for field, entries in fields.items():
        for rule in (rule for typed in entries for rule in _rules(typed)):
            name, about = rule.lstrip("*."), f'The rule "{one_line(rule, 80)}" in sources.{field}'
            if not _is_name(name):
                yield f"sources.{field}", f"{about} can never match. {_advice(name)}", True
            elif name == rule and name.isalpha() and len(name) > 2 and name not in _ENDINGS:
                advice = f"Give the whole domain, such as {name}.org, or write .{name} if an ending is meant."
                yield f"sources.{field}", f"{about} is no whole domain, so it hardly matches. {advice}", False


def _is_name(name: str) -> bool:
    # Many scripts write vowels as marks, which are no word characters.
    letters = "".join("a" if unicodedata.category(it)[0] == "M" else it for it in name)
    return _is_address(name) or bool(_LABELS.fullmatch(letters) and not name.rpartition(".")[2].isdecimal())


def _advice(name: str) -> str:
    stem = re.fullmatch(r"([\w.-]+?)\.?\*", name)
    example = f"{stem[1]}.org" if stem and "." not in stem[1] else "example.org"
    return f"List each domain in full, such as {example}; it covers its subdomains, and takes no pattern."
