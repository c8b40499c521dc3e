"""Measure the citation checks, without a judge, on claims in WiCE's format.

PATH is a .jsonl or .jsonl.gz file, or a folder of them. Claims with no supporting sentences, as in LFQA,
give no figures for the evidence held. The targets are set for WiCE.
"""

import gzip
import json
import math
import random
import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean
from typing import Any

import click

from research_core.api.evidence import Claim
from research_core.report.writers.escaping import escape
from research_runner.passages import select
from tests.support.reports import check, document, parse

URL = "https://example.org/page"
LIMIT = 1500
Z = 1.96  # for a 95% interval
# The least and the most that each figure may be.
TARGETS = {
    "flagged: not_supported": (0.70, 1.0),
    "flagged: supported": (0.0, 0.07),
    "evidence held: best 1,500 characters": (0.93, 1.0),
    "evidence held: passage and morePassages": (0.93, 1.0),
}


def examples(path: Path) -> Iterator[dict[str, Any]]:
    for file in sorted(path.glob("*.jsonl*")) if path.is_dir() else [path]:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as lines:
            yield from map(json.loads, lines)


def half_of(example: dict[str, Any]) -> int:
    """1 or 2, by the page, so that claims about one page are never both tuned on and scored."""
    return 1 + zlib.crc32("\n".join(example["evidence"]).encode()) % 2


def wilson(rate: float, count: int) -> tuple[float, float]:
    """The 95% interval of a rate."""
    centre = rate + Z**2 / (2 * count)
    spread = Z * math.sqrt(rate * (1 - rate) / count + Z**2 / (4 * count**2))
    return max(0, centre - spread) / (1 + Z**2 / count), (centre + spread) / (1 + Z**2 / count)


def balanced_accuracy(bad: list[float], good: list[float]) -> tuple[float, float, float]:
    """From whether each claim was flagged. Its interval joins two Wilson intervals, after Newcombe."""
    caught, alarms = mean(bad), mean(good)
    (caught_low, caught_high), (alarms_low, alarms_high) = wilson(caught, len(bad)), wilson(alarms, len(good))
    value = (caught + 1 - alarms) / 2
    below = math.hypot(caught - caught_low, alarms_high - alarms) / 2
    above = math.hypot(caught_high - caught, alarms - alarms_low) / 2
    return value, value - below, value + above


def falsified(claim: str) -> Iterator[str]:
    """The claim with each number in turn replaced by another of the same form."""
    chance = random.Random(claim)
    for number in re.finditer(r"(?<![\w.,])[1-9]\d*", claim):
        value, size = int(number[0]), len(number[0])
        others = range(value - 10, value + 11) if size >= 4 else range(10 ** (size - 1), 10**size)
        other = chance.choice([it for it in others if it != value])
        yield f"{claim[: number.start()]}{other}{claim[number.end() :]}"


def is_flagged(claims: list[Claim]) -> bool:
    return any(claim.verdict == "unsupported" for claim in claims)


def checked(claim: str, text: str) -> list[Claim]:
    """The claim as a model would write it, through the same steps as a report."""
    return check(parse(f"{escape(claim).removesuffix('.')} [1].", {URL: 1}), {1: document(text, url=URL)})


def held(example: dict[str, Any], pieces: list[str]) -> float:
    """The share of labelled sentences that the pieces hold whole, for the best of the labelled sets."""
    shown = "".join("".join(pieces).split())
    return max(
        mean("".join(example["evidence"][at].split()) in shown for at in sentences)
        for sentences in example["supporting_sentences"]
        if sentences
    )


def measure(chosen: Iterable[dict[str, Any]]) -> dict[str, list[float]]:
    figures: dict[str, list[float]] = defaultdict(list)
    for example in chosen:
        text = "\n".join(example["evidence"])
        claims = checked(example["claim"], text)
        figures[f"flagged: {example['label']}"].append(is_flagged(claims))
        if example["label"] == "supported" and not is_flagged(claims):
            for false in falsified(example["claim"]):
                figures["flagged: supported, with a number changed"].append(is_flagged(checked(false, text)))
        if example["label"] != "supported" or not any(example.get("supporting_sentences", ())):
            continue
        passages = [claim.passage for claim in claims]
        more = [passage.text for claim in claims for passage in claim.more_passages or []]
        for name, pieces in {
            "best 1,500 characters": [text[a:b] for a, b in select(text, example["claim"], limit=LIMIT)],
            "passage and morePassages": passages + more,
            "passage alone": passages,
            "first 1,500 characters": [text[:LIMIT]],
        }.items():
            figures[f"evidence held: {name}"].append(held(example, pieces))
    return figures


@click.command(help=__doc__)
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--half", type=click.IntRange(1, 2), help="Only this half of the pages: tune on 1, score on 2.")
def main(path: Path, half: int | None) -> None:
    figures = measure(example for example in examples(path) if half in (None, half_of(example)))
    missed = [name for name in TARGETS if name.startswith("flagged") and name not in figures]
    for name, values in sorted(figures.items()):
        rate = mean(values)
        show(name, rate, *wilson(rate, len(values)), count=len(values))
        least, most = TARGETS.get(name, (0.0, 1.0))
        if not least <= rate <= most:
            missed.append(name)
    good, bad = figures["flagged: supported"], figures["flagged: not_supported"]
    if good and bad:
        for name, wrong in {
            "left out": bad,
            "as unsupported": bad + figures["flagged: partially_supported"],
        }.items():
            show(
                f"balanced accuracy: partly {name}", *balanced_accuracy(wrong, good), count=len(wrong + good)
            )
    if missed:
        sys.exit(f"Missed the target for {'; '.join(missed)}")


def show(name: str, rate: float, low: float, high: float, *, count: int) -> None:
    click.echo(f"{name:<42}{rate:7.1%}  ({low:5.1%} to {high:6.1%})  of {count} claims")


if __name__ == "__main__":
    main()
