"""A script that makes the stand-in model write as much as a strong one does, for our agent and a plain loop.

The amounts are those of tests/fixtures/strong-run.json.gz: 200 tokens of notes for a page, a cited and an
uncited sentence for each 32 words of a report, one claim in 14 doubted, and half of those mended.
"""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, count, zip_longest
from typing import Any

from tests.support.model import PAGE, Call, Reply
from tests.support.recording import claims_in
from tests.support.web import StandInWeb

ToolCall = tuple[str, dict[str, str]]

_PAGES_A_SEARCH, _HITS = 4, 8
_NOTES_A_PAGE = 7
_DOUBTED = 14
_SENTENCE = re.compile(r"(?:^|(?<=\. ))([A-Z][a-z]+ [\w ,'-]{50,160})\.(?= |$)", re.MULTILINE)
_TOPICS = ("sessions", "locks", "timeouts", "replication", "backups")
_FILLER = "with its defaults, its limits, how it fails, and what an administrator has to set for it"


class Analyst:
    """Searches once for every four pages, reads them all, and writes `words` words.

    With a plan, each researcher reads a fifth of the pages. It makes up to `calls_a_turn` calls in a turn.
    """

    def __init__(self, web: StandInWeb, pages: Sequence[bytes], *, words: int, calls_a_turn: int) -> None:
        self._words, self._calls_a_turn = words, calls_a_turn
        self._web, self._judged = web, Counter[str]()
        self._hits = [
            {
                "url": web.add_page(f"/p/{n}", page, searchable=False),
                "title": f"Chapter {n} of the manual",
                "content": " ".join(_SENTENCE.findall(page.decode()))[:200],
            }
            for n, page in enumerate(pages)
        ]

    def __call__(self, call: Call) -> Reply:
        if call.kind == "research":
            return self._turn(call)
        if call.kind == "write":
            return Reply.message(self._report([(f" [{n}]", text) for n, text in PAGE.findall(call.text)]))
        answers = {"plan": _plan, "review": _review, "judge": self._verdicts, "mend": _mended}
        return Reply.message(json.dumps(answers[call.kind](call)))

    def _turn(self, call: Call) -> Reply:
        messages = call.body["messages"]
        results = [message["content"] for message in messages if message["role"] == "tool"]
        ids = [it["id"] for message in messages for it in message.get("tool_calls", [])]
        number = int(ids[-1].split("-")[1]) + 1 if ids else 0
        if turn := next(iter(self._turns(call)[number:]), None):
            asks_for_notes = "Write your notes" in messages[-1]["content"]
            reply = Reply.calls(*turn, content=_notes(results) if asks_for_notes else None)
            for at, made in enumerate(reply.body["choices"][0]["message"]["tool_calls"]):
                made["id"] = f"turn-{number}-{at}"  # by which the next request shows how far it has come
            return reply
        if any(tool["function"]["name"] == "write_report" for tool in call.body["tools"]):
            return Reply.calls(("write_report", {"notes": _notes(results)}))
        return Reply.message(self._report([(f" [{n}]", text) for n, text in enumerate(results, 1)]))

    def _turns(self, call: Call) -> list[Sequence[ToolCall]]:
        own = range(len(self._hits))
        if part := re.search(r"^Your part: Part (\d)", call.text, re.MULTILINE):
            own = own[int(part[1]) :: len(_TOPICS)]
        searches, fetches = list[ToolCall](), list[ToolCall]()
        for pages in _chunks(own, _PAGES_A_SEARCH):
            query = f"postgresql manual chapter {pages[0]} settings and limits"
            others = (hit for n, hit in enumerate(self._hits) if n not in pages)
            self._web.searches[query] = [*(self._hits[n] for n in pages), *others][:_HITS]
            searches.append(("web_search", {"query": query}))
            fetches += [("fetch_url", {"url": self._hits[n]["url"]}) for n in pages]
        return [*_chunks(searches, self._calls_a_turn), *_chunks(fetches, self._calls_a_turn)]

    def _report(self, pages: Sequence[tuple[str, str]]) -> str:
        """Each page comes after its citation. The facts are taken from all of them in turn."""
        facts = ([f"{sentence}{citation}." for sentence in _findings(text)] for citation, text in pages)
        lines, words = ["# How PostgreSQL behaves"], 0
        for n, fact in zip(count(), dict.fromkeys(filter(None, chain(*zip_longest(*facts))))):
            if words >= self._words:
                break
            lines += [f"## On {_TOPICS[n // 20 % len(_TOPICS)]}"] * (n % 20 == 0)
            lines.append(
                f"{fact} So try {' '.join(fact.split()[1:4]).strip(',')} on a copy before you rely on it."
            )
            words += len(lines[-1].split())
        return "\n\n".join(lines)

    def _verdicts(self, call: Call) -> dict[str, Any]:
        verdicts: list[dict[str, Any]] = []
        for n, claim in claims_in(call).items():
            if not PAGE.search(call.text):  # sentences that cite nothing
                verdicts.append({"claim": n, "supported": True})
                continue
            self._judged[claim] += 1
            fails = zlib.crc32(claim.encode()) % (_DOUBTED * self._judged[claim]) == 0
            label = re.search(rf"<s(\d+)>{re.escape(claim[:40])}", call.text)
            said = {"evidence": [int(label[1])] if label else [], "reason": " ".join(claim.split()[:7])}
            verdicts.append({"claim": n, **said, "supported": not fails, "basis": "stated"})
        return {"verdicts": verdicts}


def _chunks(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _findings(text: str) -> list[str]:
    """From all over the page."""
    sentences = _SENTENCE.findall(text)
    return sentences[:: max(len(sentences) // _NOTES_A_PAGE, 1)][:_NOTES_A_PAGE]


def _notes(results: Sequence[str]) -> str:
    pages = PAGE.findall("\n".join(results))
    return "\n".join(f"{sentence} [{label}]" for label, text in pages for sentence in _findings(text))


def _plan(call: Call) -> dict[str, Any]:
    return {
        "questions": [
            f"Part {n}: what does the manual say of {it}, {_FILLER}?" for n, it in enumerate(_TOPICS)
        ],
        "assumptions": [
            f"The asker runs the latest version, and cares for {it} {_FILLER}." for it in _TOPICS[:4]
        ],
        "outline": [f"On {topic}" for topic in _TOPICS],
    }


def _review(call: Call) -> dict[str, Any]:
    return {"gaps": []}


def _mended(call: Call) -> dict[str, Any]:
    claims = claims_in(call).items()
    return {"mended": [{"claim": n, "text": f"As the manual has it: {claim}"} for n, claim in claims]}
