"""Recognise the ways in which models write a citation."""

import re
import unicodedata
from collections.abc import Collection

_LABEL = (
    r"(?:sources?|src|refs?|references?|cite|citations?|doc(?:ument)?s?|page|web|quellen?|fuentes?|"
    r"font[ei]s?|bron|źródło|kaynak|источники?|来源|來源|资料|文献|参考|出典|ソース|출처|مصدر)"
)
_NUMBER = rf"(?:(?:{_LABEL}|s)[ .:：_#-]{{0,3}}|[#^])?\d{{1,6}}"
_JOIN = r" ?(?:[,;，、；&–—~-]|,? ?\b(?:and|und|et|y)\b| ) ?"
# Atomic, since two spaces can be a join in two ways, and a long list would be tried in every combination.
_LIST = rf"{_NUMBER}(?>{_JOIN}{_NUMBER}){{0,30}}"
_LOCATOR = r"(?:[†‡:][^\[\]【】\n]{0,60}|, ?(?:pp?\.|§|page |sec(?:tion|\.) |para)[^\[\]【】\n]{0,30})?"
MARKER = re.compile(
    rf"\[\[ ?(?P<double>{_LIST}) ?\]\]"
    rf"|\[(?P<low>\d{{1,3}})\] ?[–-] ?\[(?P<high>\d{{1,3}})\]"
    rf"|\^?[\[［【〔〖⟦] ?(?:see )?(?P<square>{_LIST}){_LOCATOR} ?[\]］】〕〗⟧]\^?"
    rf"|[(（](?:see )?(?!page|doc|web)(?={_LABEL})(?P<round>{_LIST})[)）]"
    r"|(?:(?<=[.。!?,])|\[)(?P<raised>[¹²³⁴-⁹][⁰¹²³⁴-⁹]?(?:,[¹²³⁴-⁹][⁰¹²³⁴-⁹]?){0,9})\]?"
    r"(?![⁰¹²³⁴-⁹]|(?-i:[A-Z][a-z]?)\b)",  # ¹⁴C is an isotope
    re.IGNORECASE,
)
_BARE_LABEL = re.compile(
    rf"[\[(^ ]{{0,3}}(?:({_LIST})|(?!page|doc|web){_LABEL}|link)[\]) ]{{0,3}}", re.IGNORECASE
)
_RANGE = re.compile(r"(\d+)(?: ?[–—~-] ?(\d+))?")
_WIDEST_RANGE = 20


def cited_by(match: re.Match[str], known: Collection[int]) -> list[int]:
    """The sources that a match of MARKER cites; none if it is a year, an index or an interval."""
    listed = match["double"] or match["square"] or match["round"] or match["raised"]
    return _ids(listed or f"{match['low']}-{match['high']}", known)


def label_ids(label: str, known: Collection[int]) -> list[int] | None:
    """For a link whose text is only a marker, like "1" or "source", its numbers; otherwise None."""
    match = _BARE_LABEL.fullmatch(label)
    if match is None:
        return None
    return (_ids(match[1], known) or None) if match[1] else []


def _ids(listed: str, known: Collection[int]) -> list[int]:
    ids: list[int] = []
    for low, high in _RANGE.findall(unicodedata.normalize("NFKC", listed)):
        first, last = int(low), int(high or low)
        if not 0 <= last - first <= _WIDEST_RANGE:
            return []
        ids += range(first, last + 1)
    return ids if all(0 < source < 1000 or source in known for source in ids) else []
