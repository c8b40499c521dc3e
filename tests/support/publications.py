"""Published reports for the tests of every format. Their sources and facts are made up."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date

from research_core.api.evidence import Claim, Passage, Source
from research_core.report.publication import Publication
from research_core.report.publishing import publish
from research_core.report.reader.claims import DraftClaim
from tests.support.reports import NOW, parse

MARKUP = '<img src="x" onerror="alert(1)"> #panic("x") ]] \\ $ & </w:t> {{ 7*7 }} \x1b[31m\x00\uffff'

_ENGLISH = """# Ferries to Skarvøy

Take the morning boat, which costs **120 kroner** and takes *40 minutes* [1][2].
Two adults pay 240 kroner [1]. The evening boat has a restaurant [2].

## Timetable

| Boat | Leaves | Fare |
|:--|:-:|--:|
| Morning | 07:15 | 120 [1] |
| Evening | 18:40 | 95 [3] |

## Before you go

3. Book a day ahead in summer [2].
   - Bicycles travel free of charge [1].
   - Dogs need a ticket of their own [3].
4. Show the code `SKV-7` at the gate [1].

> The crossing is closed in a storm [2].

### Booking from a script

```sh
ferry book --route skarvoy --at 07:15
```

$$f = 120 n$$

---

The island has 412 inhabitants. Bring a ~~hat~~ coat for the open deck.
"""
_ARABIC = """# العبّارة إلى الجزيرة

FerryLink هي الشركة التي تشغّل الخط منذ عام 2019 (في الصيف فقط) [1][2].
تبلغ الأجرة **120 كرونة** للشخص الواحد [1].
يوجد مطعم في رحلة المساء [2].

## المواعيد

| الرحلة | السفينة | الأجرة |
|---|---|---|
| الصباح | MS Havørn | 120 [1] |
| المساء | MS Terna | 95 [3] |

## قبل السفر

1. احجز قبل يوم من السفر عبر تطبيق FerryLink Go [2].
2. Wi-Fi متاح على متن السفينة من دون رسوم [1].

**This report was cut off before its end.**
"""
_JAPANESE = """# 島へのフェリー

FerryLinkは2019年からこの航路を運航しています[1][2]。
運賃は一人あたり**120クローネ**です[1]。夕方の便には食堂があります[2]。

## 時刻表

| 便 | 出発 | 運賃 |
|---|---|---|
| 朝 | 07:15 | 120 [1] |
| 夕方 | 18:40 | 95 [3] |

## 出発の前に

- 夏は前日までに予約する必要があります[2]。
- 自転車は無料で、直接船内に持ち込めます[1]。
"""


def english(*, with_passages: bool = False) -> Publication:
    """Has every kind of block, an inference, a failed claim, and a failed sentence that cites nothing."""
    titles = ["Fares and times", "Harbour notices", "fares.xlsx"]
    made = publication(
        "Which ferry should we take?", _ENGLISH, titles, failed=["restaurant", "412"], inferred=["240"]
    )
    return replace(made, with_passages=with_passages)


def arabic(*, with_passages: bool = False) -> Publication:
    titles = ["الأجور والمواعيد", "Harbour notices", "fares.xlsx"]
    made = publication("FerryLink: أي رحلة نختار إلى الجزيرة؟", _ARABIC, titles, failed=["مطعم"])
    return replace(made, with_passages=with_passages)


def japanese(*, with_passages: bool = False) -> Publication:
    titles = ["運賃と時刻表", "Harbour notices", "fares.xlsx"]
    made = publication("どの便に乗ればよいですか？", _JAPANESE, titles, failed=["食堂"])
    return replace(made, with_passages=with_passages)


def hostile(*, with_passages: bool = False) -> Publication:
    """Has `MARKUP` wherever text can stand, and a source whose address is a script."""
    text = f"# {MARKUP}\n\nThe page says {MARKUP} here [1].\n\n| {MARKUP} |\n|-|\n| A cell fails [2] |"
    made = publication(MARKUP, text, [MARKUP, MARKUP], failed=["fails"])
    first, second = made.evidence.sources
    marked_up = dict.fromkeys(["reason", "location", "passage"], MARKUP)
    changes = {
        "sources": [first.model_copy(update={"url": "javascript:alert(2)"}), second],
        "claims": [claim.model_copy(update=marked_up) for claim in made.evidence.claims],
    }
    return replace(made, evidence=made.evidence.model_copy(update=changes), with_passages=with_passages)


def publication(
    question: str,
    markdown: str,
    titles: Sequence[str],
    *,
    failed: Collection[str] = (),
    inferred: Collection[str] = (),
) -> Publication:
    """A claim fails, or is inferred, if it holds one of these words. A title such as a.xlsx is a file's."""
    sources = [_source(number, title) for number, title in enumerate(titles, 1)]
    draft = parse(markdown, {source.url: source.id for source in sources})
    claims = []
    for it in draft.statements:
        fails, follows = (any(word in it.text for word in words) for words in (failed, inferred))
        if it.is_cited or fails:
            claims.append(_checked(it, sources, fails=fails, follows=follows))
    return Publication(question, *publish(draft, claims, sources))


def _source(number: int, title: str) -> Source:
    is_file = title.endswith(".xlsx")
    return Source(
        id=number,
        url=f"file:{title}" if is_file else f"https://ferries.example/{number}",
        title=title,
        fetched_at=NOW,
        sha256="0" * 64,
        published_at=date(2024, 5, 17) if number == 1 else None,
    )


def _checked(draft: DraftClaim, sources: Sequence[Source], *, fails: bool, follows: bool) -> Claim:
    main, *others = draft.sources or [None]
    return Claim(
        id=draft.id,
        text=draft.text,
        sources=list(draft.sources),
        columns=draft.columns,
        checked_by="judge",
        verdict="unsupported" if fails else "supported",
        reason="No source says so." if fails else "",
        basis=None if fails else "inferred" if follows else "stated",
        passage_source=main,
        passage=f"Opening of source {main}. {draft.text} End of source {main}." if main else "",
        focus=draft.text if main else None,
        location="sheet Fares" if main and sources[main - 1].url.startswith("file:") else None,
        more_passages=[Passage(source=it, text=f"What source {it} says.") for it in others] or None,
    )
