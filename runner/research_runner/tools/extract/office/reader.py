"""Tell from its content which Office file this is, and read it."""

from collections.abc import Callable

from research_runner.tools.errors import FetchError
from research_runner.tools.extract.messages import Extracted
from research_runner.tools.extract.office.package import Package, Part
from research_runner.tools.extract.output import Output
from research_runner.tools.limits import Limits
from research_runner.tools.media import COMPOUND_FILE, unreadable

# The streams by which a compound file is known. Each format may embed those after it.
_OLD_FORMATS = {
    "PowerPoint Document": ("PowerPoint 97-2003 (.ppt)", ".pptx"),
    "WordDocument": ("Word 97-2003 (.doc)", ".docx"),
    "Workbook": ("Excel 97-2003 (.xls)", ".xlsx"),
}


def read_office(data: bytes, limits: Limits) -> Extracted:
    if data.startswith(COMPOUND_FILE):
        raise _refusal_of_compound_file(data)
    package = Package(data, limits)
    root, output = package.part(""), Output(limits)
    if (main := next(root.related("officeDocument"), None)) is None:
        if "content.xml" in package:
            raise unreadable("an OpenDocument file", "Save it as .docx, .xlsx, .pptx or PDF")
        if "[Content_Types].xml" not in package:
            raise unreadable("an archive", "Unpack it, and give the files themselves")
        raise ValueError("The main part is missing")
    if main.name.endswith(".bin"):
        raise unreadable("a binary workbook (.xlsb)", "Save it as .xlsx")
    first_heading = _reader_of(main)(main, output)
    properties = next((it.tree() for it in root.related("core-properties")), None)
    if properties is None:
        return output.result(first_heading)
    # A file keeps the title and the creation date of whatever it was copied from.
    dated = properties.findtext("{*}modified") or properties.findtext("{*}created") or ""
    return output.result(first_heading or properties.findtext("{*}title") or "", dated.strip()[:10])


def _reader_of(main: Part) -> Callable[[Part, Output], str]:
    """Each library is imported only when its kind of file is met."""
    match main.root_tag():
        case "document":
            from research_runner.tools.extract.office.word import read_word

            return read_word
        case "workbook":
            from research_runner.tools.extract.office.excel import read_workbook

            return read_workbook
        case "presentation":
            from research_runner.tools.extract.office.powerpoint import read_slides

            return read_slides
    raise unreadable("not a Word, Excel or PowerPoint file", "Save it as PDF")


def _refusal_of_compound_file(data: bytes) -> FetchError:
    if "EncryptedPackage".encode("utf-16-le") in data:
        return FetchError("The file is encrypted. Save a copy without the password or protection")
    for stream, (name, successor) in _OLD_FORMATS.items():
        if stream.encode("utf-16-le") in data:
            return FetchError(f"The file is in the old format of {name}. Save it as {successor} or PDF")
    return FetchError(
        "The file is in an old Office format (.doc, .xls, .ppt), or is encrypted. "
        "Save it as .docx, .xlsx, .pptx or PDF, without a password"
    )
