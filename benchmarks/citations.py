"""Measure the citation checks, without a judge, on claims in WiCE's format.

Usage: python -m benchmarks.citations PATH, where PATH is a .jsonl or .jsonl.gz file or a folder of them.
"""

import gzip
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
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
# The least and the most that each figure may be.
TARGETS = {
    "flagged: not_supported": (0.55, 1.0),
    "flagged: supported": (0.0, 0.08),
    "evidence held: best 1,500 characters": (0.93, 1.0),
    "evidence held: passage and morePassages": (0.93, 1.0),
}


def examples(path: Path) -> Iterator[dict[str, Any]]:
    for file in sorted(path.glob("*.jsonl*")) if path.is_dir() else [path]:
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as lines:
            yield from map(json.loads, lines)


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


def measure(path: Path) -> dict[str, list[float]]:
    figures: dict[str, list[float]] = defaultdict(list)
    for example in examples(path):
        text = "\n".join(example["evidence"])
        claims = checked(example["claim"], text)
        figures[f"flagged: {example['label']}"].append(any(c.verdict == "unsupported" for c in claims))
        if example["label"] != "supported" or not any(example["supporting_sentences"]):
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
def main(path: Path) -> None:
    figures = measure(path)
    missed = [name for name in TARGETS if name not in figures]
    for name, values in sorted(figures.items()):
        click.echo(f"{name:<42}{mean(values):7.1%}  of {len(values)} claims")
        least, most = TARGETS.get(name, (0.0, 1.0))
        if not least <= mean(values) <= most:
            missed.append(name)
    if missed:
        sys.exit(f"Missed the target for {'; '.join(missed)}")


if __name__ == "__main__":
    main()
