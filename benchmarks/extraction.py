"""Score HTML extraction on scrapinghub's article-extraction-benchmark. Exits 1 on a missed target.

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
from statistics import mean, median

import click

from research_runner.tools.download import Download
from research_runner.tools.errors import FetchError
from research_runner.tools.extract.process import Extractor
from research_runner.tools.limits import Limits

TARGET = 0.95
RUN = 4


def runs_of_words(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + RUN]) for start in range(max(1, len(words) - RUN + 1)))


def precision_and_recall(extracted: str, truth: str) -> tuple[float, float]:
    got, wanted = runs_of_words(extracted), runs_of_words(truth)
    shared = (got & wanted).total()
    return shared / got.total(), shared / wanted.total()


async def measure(folder: Path) -> list[tuple[float, float, float]]:
    """Precision, recall and seconds for each page, through the runner's own extraction process."""
    pages = json.loads((folder / "ground-truth.json").read_text())
    extractor = Extractor(Limits())
    scores = []
    try:
        for name, page in pages.items():
            data = bytearray(gzip.decompress((folder / "html" / f"{name}.html.gz").read_bytes()))
            started = time.perf_counter()
            try:
                text = (await extractor.extract(Download(page["url"], "html", "text/html", data, False))).text
            except FetchError:
                text = ""
            seconds = time.perf_counter() - started
            scores.append((*precision_and_recall(text, page["articleBody"]), seconds))
    finally:
        await extractor.aclose()
    return scores


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    precisions, recalls, seconds = zip(*asyncio.run(measure(folder)), strict=True)
    precision, recall = mean(precisions), mean(recalls)
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0
    print(f"{len(seconds)} pages, median {median(seconds) * 1000:.0f} ms each")
    print(f"precision {precision:.3f}  recall {recall:.3f}  F1 {f1:.3f}  (target {TARGET})")
    sys.exit(f1 < TARGET)


if __name__ == "__main__":
    main()
