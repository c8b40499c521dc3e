"""Read a file as the extraction process does, but in this one."""

from research_runner.tools.extract.documents import read_document
from research_runner.tools.extract.messages import Job
from research_runner.tools.limits import Limits
from research_runner.tools.media import kind_of
from tests.support.files import drawn_pdf


def read(data, name="", **limits):
    data = data.encode() if isinstance(data, str) else data
    return read_document(Job(f"file:{name}", kind_of("", data, name), "", len(data)), data, Limits(**limits))


def by_place(document):
    ends = [start for start, _ in document.places[1:]] + [None]
    return [
        (name, document.text[start:end].strip())
        for (start, name), end in zip(document.places, ends, strict=False)
    ]


def rows(document):
    """The cells of every table's rows."""
    lines = [it for it in document.text.split("\n") if it.startswith("| ") and not it.startswith("| ---")]
    return [line[2:-2].split(" | ") for line in lines]


def pdf_text(*drawings, **options):
    return read(drawn_pdf(*drawings, **options)).text
