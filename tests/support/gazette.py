"""A stand-in site of harbour dues that changes with each edition, and a script that mends its claims."""

import json
import re

from tests.support.memory import InMemory, Outcome
from tests.support.model import PAGE, Call, Reply

PROMPT = "What do the harbours charge?"
_OUTLINE = ["North", "East", "South", "West"]
_HISTORY = (
    "Traffic at {name} grew slowly through the last century, as the railway took more of the coastal trade.",
    "Skippers at {name} are asked to keep to the marked channel, which the pilots survey after each winter.",
    "A museum beside the old customs house of {name} tells of the fishing fleet and of its long decline.",
)


def _name(n: int) -> str:
    return ("Al", "Bran", "Cor", "Dun", "El", "Fal", "Gil")[n % 7] + (
        "wick",
        "mouth",
        "haven",
        "port",
        "ness",
    )[n // 7]


class Gazette:
    """Each page has three facts at its top, amid a menu, a date and a counter that keep changing."""

    def __init__(self, agent: InMemory, pages: int = 4) -> None:
        self._agent, self._edition, self._raised = agent, 0, set[int]()
        self._published: list[int] = []
        for n in range(pages):
            self.publish(n)
        agent.spec |= {"prompt": PROMPT, "outline": _OUTLINE, "budget": {"tokens": 1_000_000, "steps": 60}}
        agent.profile["model"]["contextTokens"] = 128_000
        agent.model.searches, agent.model.pages, agent.model.parallel = pages // 7 + 1, pages, 10
        agent.model.before = mending

    def path(self, n: int) -> str:
        return f"/{_name(n).lower()}"

    def url(self, n: int) -> str:
        return self._agent.web.url + self.path(n)

    def fee(self, n: int, *, raised: bool | None = None) -> str:
        is_raised = n in self._raised if raised is None else raised
        return f"A night's berth at {_name(n)} costs {100 + n + 500 * is_raised} crowns."

    def raise_fee(self, n: int) -> None:
        self._raised.add(n)
        self.publish(n)

    def flip_fee(self, n: int) -> None:
        self._raised ^= {n}
        self.publish(n)

    def next_edition(self) -> None:
        self._edition += 1
        for n in list(self._published):
            self.publish(n)

    def publish(self, n: int, *, after_the_facts: str = "", **served) -> None:
        name, edition = _name(n), self._edition
        menu = "".join(f'<a href="/news/{edition}-{k}">News {edition}.{k}</a> ' for k in range(4 + edition))
        facts = f"{self.fee(n)} The quay of {name} is {1200 + n} metres long."
        facts += f" Its crane at {name} lifts {40 + n} tonnes."
        history = "".join(f"<p>{it.format(name=name)}</p>" for it in _HISTORY)
        self._agent.web.add_page(
            self.path(n),
            f"<html><head><title>{name}</title></head><body><nav>{menu}</nav><article><h1>{name}</h1>"
            f"<p>Updated {3 + edition} March 2029</p><p>{facts}</p>{after_the_facts}"
            f"<p>{1234 + 77 * edition:,} views</p>{history}</article></body></html>",
            searchable=False,
            **served,
        )
        if n not in self._published:
            self._published.append(n)
            hit = {"url": self.url(n), "title": name, "content": f"The dues of {name}."}
            self._agent.web.searches.setdefault(PROMPT + " details" * (n // 7), []).append(hit)


def refreshed(agent: InMemory) -> Outcome:
    """Run a refresh. Each passage of its evidence must be in the text that is saved now."""
    agent.refresh()
    done = agent.run()
    assert done.published, done.message
    saved = {it["id"]: agent.storage.saved_text(it["url"]) for it in done.evidence["sources"]}
    for claim in (it for it in done.evidence["claims"] if it["sources"]):
        assert claim["passage"] in saved[claim["passageSource"]]
        assert all(it["text"] in saved[it["source"]] for it in claim.get("morePassages", []))
    return done


def mending(call: Call) -> Reply | None:
    """It writes each page's facts, and mends a claim with the sentence that differs only in a number."""
    pages = PAGE.findall(call.text)
    if call.kind == "write":
        facts = [[f"{it} [{source}]." for it in _facts(text)] for source, text in pages]
        if "## North" not in call.body["messages"][0]["content"]:
            return Reply.message("## South\n\n" + " ".join(it for own in facts for it in own))
        size = -(-len(facts) // len(_OUTLINE))
        parts = [
            "\n\n".join(map(" ".join, facts[at * size : (at + 1) * size])) for at in range(len(_OUTLINE))
        ]
        return Reply.message(
            "\n\n".join(["# Dues", *(f"## {it}\n\n{part}" for it, part in zip(_OUTLINE, parts, strict=True))])
        )
    if call.kind != "mend":
        return None
    stated = {_shape(it): f"{it} [{source}]." for source, text in pages for it in _facts(text)}
    claims = re.findall(r"^Claim (\d+): (.*?)(?: (?:\[\d+\])+)?\.$", call.text, re.MULTILINE)
    return Reply.message(
        json.dumps({"mended": [{"claim": int(n), "text": stated.get(_shape(it), "")} for n, it in claims]})
    )


def _facts(text: str) -> list[str]:
    return re.findall(r"(?:A night's|The quay|Its crane)[^.\n]*", text)


def _shape(sentence: str) -> str:
    return re.sub(r"\d+", "", sentence)


def sections(report: str) -> dict[str, str]:
    return {part.partition("\n")[0]: part for part in report.split("\n## ")}
