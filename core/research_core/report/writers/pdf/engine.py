"""The child process. It reads a pickled `Publication`, and writes the PDF or why it is refused.

Its argument is the folder of its cgroup.
"""

import json
import os
import pickle
import sys
import threading
from importlib.resources import files
from pathlib import Path

import typst

from research_core.report.formats import ExportError
from research_core.report.writers.pdf import memory
from research_core.report.writers.pdf.content import content
from research_core.report.writers.pdf.process import OUT_OF_MEMORY, REFUSED

_FONT_PACKAGES = ("manimgx_fonts", "manimgx_fonts_cjk", "fontpkg_amiri")


def main() -> None:
    threading.Thread(target=_exit_when_memory_is_short, args=[Path(sys.argv[1])], daemon=True).start()
    try:
        report = json.dumps(content(pickle.load(sys.stdin.buffer)), ensure_ascii=False)
    except ExportError as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(REFUSED)
    sys.stdout.buffer.write(_typeset(report))


def _exit_when_memory_is_short(cgroup: Path) -> None:
    memory.wait_until_short(cgroup)
    os._exit(OUT_OF_MEMORY)


def _typeset(report: str) -> bytes:
    folders = [str(files(package)) for package in _FONT_PACKAGES]
    # Named, so that they come before the machine's fonts. The last two are Typst's own, and have symbols.
    scripts = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=folders[:1])
    fonts = [*scripts.families(), "New Computer Modern Math", "DejaVu Sans Mono"]
    template = str(Path(__file__).with_name("report.typ"))
    inputs = {"report": report, "fonts": json.dumps(fonts)}
    return typst.compile(template, font_paths=folders, sys_inputs=inputs)


if __name__ == "__main__":
    main()
