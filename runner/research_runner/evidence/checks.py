"""Check each claim against the saved text of the pages that it cites."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from research_core.api.evidence import Claim, Passage
from research_core.text import one_line
from research_runner.evidence import facts, languages
from research_runner.evidence.claims import DraftClaim
from research_runner.evidence.draft import Draft, SavedPage
from research_runner.evidence.passages import Index, Span
from research_runner.evidence.sentences import trim
from research_runner.evidence.words import is_unspaced

PASSAGE_LIMIT = 1500
_WORD_SHARE = 0.5
# About half of the character pairs in Chinese straddle two words, and change with any rewording.
_UNSPACED_SHARE = 0.3
# Rewording changes words but not names, so a claim with two names that the page lacks needs more words.
_STRANGE_NAMES, _STRICT_SHARE = 2, 0.66


@dataclass(frozen=True)
class Checked:
    claim: Claim
    """`matched` or `unsupported`: the verdict to publish if no judge sees it."""
    context: str
    """The best passages of each cited source, under `[n]`, for the judge. It is untrusted page text."""
    cross_language: bool
    for_judge: bool
    """Whether the judge should decide: it is matched, or only its language kept code from telling."""


@dataclass(frozen=True)
class _Reading:
    """What one page has for one claim."""

    source: int
    on_page: set[str]
    in_passages: set[str]
    quotations: set[str]
    cross_language: bool
    best: list[str]
    passage: str
    focus: str
    elsewhere: list[str]


@dataclass
class _Case:
    claim: DraftClaim
    facts: facts.Facts
    language: languages.Language
    readings: list[_Reading] = field(default_factory=list)


def check(draft: Draft, load: Callable[[int], SavedPage | None]) -> list[Checked]:
    """One result for each of the draft's claims, in order. Each page is loaded once, and let go."""
    overall = languages.detect(" ".join(claim.text for claim in draft.claims))
    cases = [_Case(claim, facts.of(claim.text), _language(claim.text, overall)) for claim in draft.claims]
    by_source: dict[int, list[_Case]] = defaultdict(list)
    for case in cases:
        for source in case.claim.sources:
            by_source[source].append(case)
    for source in sorted(by_source):
        _read(source, load(source), by_source[source])
    return [_decide(case) for case in cases]


def _language(text: str, overall: languages.Language) -> languages.Language:
    """A short claim seldom shows its language, and is then taken to be in the report's."""
    own = languages.detect(text)
    names = own.names or (overall.names if own.scripts == overall.scripts else frozenset())
    return languages.Language(own.scripts, names)


def _read(source: int, page: SavedPage | None, cases: list[_Case]) -> None:
    if page is None:
        return
    text = page.text
    wanted = {term for case in cases for term in case.facts.terms}
    index, title = Index(text, wanted), Index(page.title, wanted)
    language = languages.detect(text)
    letters = facts.letters(f"{page.title}\n{text}") if any(case.facts.quotations for case in cases) else ""
    for case in cases:
        terms = case.facts.terms
        best = index.select(terms, limit=PASSAGE_LIMIT)
        window, focus = index.window(terms, limit=PASSAGE_LIMIT) or (best[0] if best else (0, 0), (0, 0))
        reading = _Reading(
            source=source,
            on_page=index.found(terms) | title.found(terms),
            in_passages=index.found(terms, best) | title.found(terms),
            quotations={quoted for quoted in case.facts.quotations if facts.is_quoted(quoted, letters)},
            cross_language=case.language.differs_from(language),
            best=[text[start:end] for start, end in best],
            passage=text[slice(*window)],
            focus=text[slice(*focus)],
            elsewhere=[
                text[start:end]
                for start, end in _outside(text, best, window)
                if index.found(terms, [(start, end)])
            ],
        )
        case.readings.append(reading)


def _outside(text: str, spans: Iterable[Span], window: Span) -> Iterator[Span]:
    for start, end in spans:
        for piece in ((start, min(end, window[0])), (max(start, window[1]), end)):
            if text[slice(*piece)].strip():
                yield trim(text, *piece)


def _decide(case: _Case) -> Checked:
    readings = case.readings
    found = {term for reading in readings for term in reading.in_passages}
    # Pages in the claim's own language are tried first, so a foreign co-source excuses nothing they prove.
    native = {term for reading in readings if not reading.cross_language for term in reading.in_passages}
    cross = any(reading.cross_language for reading in readings) and (
        not native or _lacks_words(case, native) is not None
    )
    problems = list(_unfetched(case))
    if readings:
        problems += _lacks_numbers(case)
        if not cross:
            problems += _lacks_quotations(case)
            problems += filter(None, [_lacks_words(case, found)])
    for_judge = not problems
    if problems:
        reason = " ".join(problems)
    elif not cross:
        reason = _match_reason(case, found)
    elif _has_anchors(case):
        reason = "The page is in another language, so only its numbers and names were matched."
    else:
        reason = "The page is in another language, and no number or name ties the claim to it."
        problems.append(reason)
    context = "\n\n".join(f"[{reading.source}]\n" + "\n…\n".join(reading.best) for reading in readings)
    return Checked(_claim(case, reason, matched=not problems), context, cross, for_judge)


def _claim(case: _Case, reason: str, *, matched: bool) -> Claim:
    main = max(case.readings, key=lambda reading: len(reading.in_passages), default=None)
    more = [
        Passage(source=reading.source, text=text)
        for reading in case.readings
        for text in (reading.elsewhere if reading is main else reading.best)
    ]
    return Claim(
        text=case.claim.text,
        sources=list(case.claim.sources),
        verdict="matched" if matched else "unsupported",
        reason=reason,
        passage=main.passage if main else "",
        passage_source=main.source if main and main.passage else None,
        focus=(main.focus or None) if main else None,
        more_passages=more or None,
        columns=case.claim.columns,
    )


def _on_pages(case: _Case) -> set[str]:
    return {term for reading in case.readings for term in reading.on_page}


def _unfetched(case: _Case) -> Iterator[str]:
    read = {reading.source for reading in case.readings}
    yield from (f"Source {source} was never fetched." for source in case.claim.sources if source not in read)
    if not case.claim.sources:
        yield f"It links to {_listed(case.claim.unfetched)}, which was never fetched."


def _lacks_numbers(case: _Case) -> Iterator[str]:
    found = _on_pages(case)
    if missing := [number.written for number in case.facts.numbers if number.values.isdisjoint(found)]:
        yield f"Numbers missing from {_where(case)}: {_listed(missing)}."


def _lacks_quotations(case: _Case) -> Iterator[str]:
    found = {quoted for reading in case.readings for quoted in reading.quotations}
    if missing := [f"“{quoted}”" for quoted in case.facts.quotations if quoted not in found]:
        yield f"Quotations missing from {_where(case)}: {_listed(missing)}."


def _lacks_words(case: _Case, found: set[str]) -> str | None:
    words = case.facts.words
    strange = case.facts.names - _on_pages(case) - set(list(words)[:1])  # a first capital is no sign
    share = _STRICT_SHARE if len(strange) >= _STRANGE_NAMES else _WORD_SHARE
    needed = sum(_UNSPACED_SHARE if is_unspaced(term) else share for term in words)
    present = len(words.keys() & found)
    if present >= needed and (words or case.facts.numbers or found):
        return None
    if not words:
        return "It has no words or numbers to check."
    missing = _listed(word for term, word in words.items() if term not in found)
    return (
        f"Only {present} of its {len(words)} key words are in the closest passages of {_where(case)}; "
        f"missing: {missing}."
    )


def _has_anchors(case: _Case) -> bool:
    """Whether what survives translation ties the claim to the page."""
    found = _on_pages(case)
    shared = bool(case.facts.numbers or case.facts.names & found)
    return shared or _lacks_words(case, found) is None  # a page may mix languages


def _match_reason(case: _Case, found: set[str]) -> str:
    words = case.facts.words
    parts = ["its numbers"] * bool(case.facts.numbers) + ["its quotations"] * bool(case.facts.quotations)
    parts += [f"{len(words.keys() & found)} of its {len(words)} key words"] * bool(words)
    return f"Found in {_where(case)}: {', '.join(parts) or 'its words'}."


def _where(case: _Case) -> str:
    ids = [str(reading.source) for reading in case.readings]
    return f"source{'s' * (len(ids) > 1)} {' and '.join(ids)}"


def _listed(items: Iterable[str], most: int = 8) -> str:
    unique = [one_line(item, 200) for item in dict.fromkeys(items)]
    return ", ".join(unique[:most]) + (f" and {len(unique) - most} more" if len(unique) > most else "")
