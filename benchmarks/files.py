"""The time and memory of a local run with one large attached file. Exits 1 past the pod's 512 MiB.

python -m benchmarks.files
"""

import contextlib
import io
import random
import string
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
import xlsxwriter

from benchmarks.runner import peak_mib
from tests.support import files
from tests.support.local import Local
from tests.support.model import StandInModel
from tests.support.postgres import Postgres
from tests.support.processes import Process
from tests.support.web import StandInWeb

POD_MIB = 512
# The stand-in model writes its report from whole sentences, which a table lacks.
TITLE = "PostgreSQL ends idle sessions after the time that idle_session_timeout sets."


def large_files() -> Iterator[tuple[str, bytes]]:
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9))) for _ in range(3000)]

    def sentence(length: int) -> str:
        return " ".join(chance.choices(words, k=length)) + "."

    def rows(count: int) -> Iterator[list[object]]:
        return (
            [f"id{at}", *chance.choices(words, k=7), *chance.sample(range(9999), 2)] for at in range(count)
        )

    yield "500-pages.pdf", files.pdf(["\n".join(sentence(15) for _ in range(45)) for _ in range(500)])
    parts = files.parts_of(files.word(["Text"]))
    paragraph = "</w:t></w:r></w:p><w:p><w:r><w:t>"
    body = paragraph.join(
        "</w:t></w:r><w:r><w:t>".join(sentence(8) for _ in range(10)) for _ in range(20_000)
    )
    parts["word/document.xml"] = parts["word/document.xml"].replace(b">Text<", f">{body}<".encode())
    yield "20000-paragraphs.docx", files.zipped(parts)
    workbook = io.BytesIO()
    with xlsxwriter.Workbook(workbook, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([[TITLE], *rows(200_000)]):
            sheet.write_row(at, 0, row)
    yield "200000-rows.xlsx", workbook.getvalue()
    yield "1000-slides.pptx", files.slides(["\n".join(sentence(10) for _ in range(9)) for _ in range(1000)])
    # One emoji makes Python store each character of a text in four bytes.
    yield (
        "250000-rows.csv",
        (f"{TITLE}\n🚢" + "\n".join(",".join(map(str, it)) for it in rows(250_000))).encode(),
    )


def measure(local: Local) -> tuple[float, float, float]:
    """The run's seconds, and the peak MiB of the runner and of its extraction process."""
    started, runner, child = time.monotonic(), 0.0, 0.0
    process = Process(local.command(), local.folder / "log", env=local.env)
    while process.running:
        with contextlib.suppress(OSError, psutil.Error):
            runner = max(runner, peak_mib(process.pid))
            for it in psutil.Process(process.pid).children():
                if "local" not in it.cmdline():  # until it has started, a child is a copy of its parent
                    child = max(child, peak_mib(it.pid))
        time.sleep(0.01)
    assert process.returncode == 0, process.output()[-2000:]
    return time.monotonic() - started, runner, child


def main() -> None:
    highest = 0.0
    with Postgres() as postgres, StandInModel() as model, StandInWeb() as web:
        for name, data in large_files():
            with tempfile.TemporaryDirectory() as folder:
                local = Local(Path(folder), postgres.create_database(), model, web)
                local.attached = [Path(folder, name)]
                local.attached[0].write_bytes(data)
                seconds, runner, child = measure(local)
                [(characters, truncated)] = local.sql("SELECT length(text), truncated FROM research.pages")
            highest = max(highest, runner + child)
            print(
                f"{name}, {len(data) / 2**20:.1f} MiB: {characters:,} characters, "
                f"{'in part' if truncated else 'whole'}; {seconds:.0f} s; "
                f"runner {runner:.0f} MiB, extraction {child:.0f} MiB"
            )
    sys.exit(highest > POD_MIB)


if __name__ == "__main__":
    main()
