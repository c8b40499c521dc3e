"""Score HTML extraction beside trafilatura's, on scrapinghub's article-extraction-benchmark.

Exits 1 below the target or below plain trafilatura.

python benchmarks/extraction.py FOLDER    # with ground-truth.json and html/*.html.gz
"""

import asyncio
import gzip
import json
import re
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import harmonic_mean, mean, median

import click
import trafilatura

from research_runner.tools.download import Download
from research_runner.tools.errors import FetchError
from research_runner.tools.extract.process import Extractor
from research_runner.tools.limits import Limits

TARGET = 0.965
RUN = 4


def runs_of_words(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + RUN]) for start in range(max(1, len(words) - RUN + 1)))


def precision_and_recall(extracted: str, truth: str) -> tuple[float, float]:
    got, wanted = runs_of_words(extracted), runs_of_words(truth)
    shared = (got & wanted).total()
    return shared / got.total(), shared / wanted.total()


async def extract(pages: dict[str, bytes], urls: dict[str, str]) -> tuple[dict[str, str], list[float]]:
    """Each page's text and the seconds that it took, through the runner's own extraction process."""
    extractor = Extractor(Limits())
    texts, seconds = {}, []
    try:
        for name, data in pages.items():
            download = Download(urls[name], "html", "text/html", bytearray(data), truncated=False)
            started = time.perf_counter()
            try:
                texts[name] = (await extractor.extract(download)).text
            except FetchError:
                texts[name] = ""
            seconds.append(time.perf_counter() - started)
    finally:
        await extractor.aclose()
    return texts, seconds


def score(texts: dict[str, str], truths: dict[str, str], names: list[str]) -> tuple[float, float, float]:
    """Mean precision, mean recall, and the F1 of the two."""
    pairs = (precision_and_recall(texts[name], truths[name]) for name in names)
    precision, recall = map(mean, zip(*pairs, strict=True))
    return precision, recall, harmonic_mean((precision, recall))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    labels = json.loads((folder / "ground-truth.json").read_text())
    names = sorted(labels)
    truths = {name: labels[name]["articleBody"] for name in names}
    pages = {name: gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes()) for name in names}
    ours, seconds = asyncio.run(extract(pages, {name: labels[name]["url"] for name in names}))
    plain = {name: trafilatura.extract(data) or "" for name, data in pages.items()}
    precise = {
        name: trafilatura.extract(data, favor_precision=True, include_comments=False) or ""
        for name, data in pages.items()
    }
    print(f"{len(names)} pages, median {median(seconds) * 1000:.0f} ms each. Target: F1 {TARGET}")
    print(f"{'':32}precision  recall  F1     F1 of each half")
    readers = {"ours": ours, "plain trafilatura": plain, "trafilatura, favor_precision": precise}
    for reader, texts in readers.items():
        precision, recall, f1 = score(texts, truths, names)
        halves = (f"{score(texts, truths, half)[2]:.3f}" for half in (names[::2], names[1::2]) if half)
        print(f"{reader:32}{precision:<11.3f}{recall:<8.3f}{f1:<7.3f}{'  '.join(halves)}")
    sys.exit(score(ours, truths, names)[2] < max(TARGET, score(plain, truths, names)[2]))


if __name__ == "__main__":
    main()
