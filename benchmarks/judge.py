"""Measure the whole chain of checks on labelled claims, with a strong model as the judge, through the relay.

Usage: python -m benchmarks.judge PATH --out FOLDER. PATH has claims in WiCE's format, or is a folder with
claims.jsonl, question.txt and sources/N.md. Answer FOLDER/relay as the models judge-1, judge-2 and so on.
"""

import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from statistics import mean

import click

from benchmarks.citations import balanced_accuracy, examples, wilson
from hack.relay.server import Relay
from research_core.api.budget import Budget
from research_core.api.evidence import Claim
from research_core.api.profile import RunnerProfile
from research_core.document import Document
from research_core.report.reader.claims import DraftClaim
from research_core.store.runs import RunSpec
from research_runner.checks import chain, readings
from research_runner.checks.checker import CheckContext
from research_runner.journal.journal import Journal
from research_runner.journal.learned import Learned
from research_runner.model.meter import Meter
from research_runner.model.models import Models
from research_runner.ownership import Ownership
from tests.support.storage import StandInStorage

_CONTEXT = 40  # words, about as many as a report's claims have


@dataclass(frozen=True)
class Labelled:
    claim: DraftClaim
    is_supported: bool


@dataclass(frozen=True)
class Data:
    claims: list[Labelled]
    pages: dict[int, str]
    question: str = ""


def read_report(folder: Path) -> Data:
    rows = map(json.loads, (folder / "claims.jsonl").read_text("utf-8").splitlines())
    claims = [
        Labelled(DraftClaim(n, row["claim"], tuple(row["sources"]), (), None), row["label"] == "supported")
        for n, row in enumerate(rows, 1)
    ]
    pages = {int(file.stem): file.read_text("utf-8") for file in folder.glob("sources/*.md")}
    return Data(claims, pages, (folder / "question.txt").read_text("utf-8").strip())


def read_set(path: Path) -> Data:
    """A partly supported claim counts as unsupported."""
    numbers: dict[str, int] = {}
    claims: list[Labelled] = []
    for n, row in enumerate(examples(path), 1):
        source = numbers.setdefault("\n".join(row["evidence"]), len(numbers) + 1)
        follows = claims and claims[-1].claim.sources == (source,)
        context = row.get("meta", {}).get("claim_context") or (claims[-1].claim.text if follows else "")
        claim = DraftClaim(n, row["claim"], (source,), (), None, " ".join(context.split()[-_CONTEXT:]))
        claims.append(Labelled(claim, row["label"] == "supported"))
    return Data(claims, {number: text for text, number in numbers.items()})


def sample(data: Data, size: int, *, for_tuning: bool) -> Data:
    """As many supported as unsupported, where there are enough. One page in eight is kept for tuning."""

    def hashed(text: str) -> int:
        return int(sha256(text.encode()).hexdigest(), 16)

    ours = [it for it in data.claims if (hashed(data.pages[it.claim.sources[0]]) % 8 == 0) == for_tuning]
    ours.sort(key=lambda it: hashed(it.claim.text))
    halves = ([it for it in ours if it.is_supported == label][: size // 2] for label in (True, False))
    # In the order of the file, so that nothing tells the judge which half a claim is from.
    return replace(data, claims=sorted((it for half in halves for it in half), key=lambda it: it.claim.id))


async def judged(data: Data, claims: Sequence[DraftClaim], url: str, name: str) -> tuple[list[Claim], int]:
    """Their verdicts, and the tokens that those took."""

    async def document(source: int) -> Document:
        return Document.new(f"https://example.org/{source}", f"Source {source}", data.pages[source])

    storage = StandInStorage(name)
    storage.spec = RunSpec(0, Budget(steps=1, tokens=10**9, time="48h"), "NotRequired")
    model = {"baseURL": url, "name": name, "contextTokens": 128_000, "timeout": "48h"}
    profile, journal = RunnerProfile.model_validate({"model": model}), Journal(storage, [])
    ownership = Ownership(storage, asyncio.Event(), 0)
    await ownership.confirm()
    meter = Meter(storage, ownership, await storage.spent(), writer=profile.model, has_pages=lambda: True)
    context = CheckContext(
        journal, Models.of(profile, meter, ownership, Learned(storage, {})).judge, data.question
    )
    verdicts = await chain.check(await readings.gather(claims, document), document, context)
    return verdicts, (await storage.spent()).tokens


def figures(results: Sequence[tuple[bool, bool]]) -> Iterator[str]:
    """From each claim's label and whether it was flagged, with 95% intervals."""
    bad, good = (
        [float(flagged) for label, flagged in results if label == wanted] for wanted in (False, True)
    )
    for name, flags in (("Unsupported", bad), ("Supported", good)):
        low, high = wilson(mean(flags), len(flags))
        yield f"{name} flagged: {sum(flags):.0f} of {len(flags)}, {mean(flags):.1%} ({low:.1%} to {high:.1%})"
    yield "Balanced accuracy: {:.1%} ({:.1%} to {:.1%})".format(*balanced_accuracy(bad, good))


@click.command(help=__doc__)
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(path_type=Path), help="For the relay, and the verdicts."
)
@click.option("--size", default=200, show_default=True, help="Of the balanced sample.")
@click.option(
    "--tuning", is_flag=True, help="Sample the claims that are kept for tuning, not those for scoring."
)
@click.option("--judges", default=1, show_default=True, help="How many answerers share the claims.")
def main(path: Path, out: Path, size: int, tuning: bool, judges: int) -> None:
    is_a_report = (path / "claims.jsonl").exists()
    data = read_report(path) if is_a_report else sample(read_set(path), size, for_tuning=tuning)
    claims, each = [it.claim for it in data.claims], -(-len(data.claims) // judges)

    async def measure(url: str) -> list[tuple[list[Claim], int]]:
        shares = (claims[n * each : (n + 1) * each] for n in range(judges))
        return await asyncio.gather(*(judged(data, it, url, f"judge-{n}") for n, it in enumerate(shares, 1)))

    with Relay(out / "relay") as relay:
        parts = asyncio.run(measure(relay.url))
    pairs = list(zip(data.claims, (claim for part, _ in parts for claim in part), strict=True))
    rows = ({"labelledSupported": it.is_supported, **claim.wire()} for it, claim in pairs)
    (out / "verdicts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    for line in figures([(it.is_supported, claim.verdict == "unsupported") for it, claim in pairs]):
        click.echo(line)
    click.echo(f"Not judged: {sum(claim.verdict == 'matched' for _, claim in pairs)}")
    click.echo(f"Tokens a claim: {sum(tokens for _, tokens in parts) // len(pairs)}")


if __name__ == "__main__":
    main()
