"""The parts of an Office file, unpacked piece by piece and within the limits."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from lxml import etree

from research_runner.tools.errors import FetchError
from research_runner.tools.limits import MIB, Limits

Element = Any
"""lxml has no types."""

RELATIONSHIP = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"

_PIECE = 64 * 1024
_SAFE = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}
# "Strict Open XML" is the same markup in other namespaces.
_STRICT = re.compile(rb"""(?<==["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_ENCRYPTED = 0x1


@dataclass(frozen=True)
class Relationship:
    kind: str
    """The last word of its type, such as `styles`."""
    target: str
    """A part's name, or an address outside the file. Addresses are never opened."""
    is_external: bool


class Package:
    def __init__(self, data: bytes, limits: Limits) -> None:
        # Counted before the archive is opened, which costs memory for each entry of its index.
        if data.count(b"PK\x01\x02") > limits.members:
            raise FetchError(f"The file is too large: it has over {limits.members:,} parts. Split it")
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        members = self._archive.infolist()
        if any(it.flag_bits & _ENCRYPTED for it in members):
            raise FetchError("The file is encrypted. Save a copy without the password")
        if sum(it.file_size for it in members) > limits.unpacked_bytes:
            size = f"{limits.unpacked_bytes / MIB:g} MiB"
            raise FetchError(f"The file is too large: unpacked, it is over the limit of {size}. Split it")
        self._members = {_key(it.filename): it for it in members}

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._members

    def part(self, name: str) -> "Part":
        return Part(self, name)

    def pieces(self, name: str) -> Iterator[bytes]:
        """A part's bytes, in pieces. One that is larger than it declares is cut, and fails its checksum."""
        member = self._members[_key(name)]
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("Office uses no other method, and zipfile bounds no other")
        with self._archive.open(member) as file:
            rest = b""
            while more := file.read(_PIECE):
                piece = rest + more
                # Cut between tags, so that nothing looked for below lies across two pieces.
                cut = piece.rfind(b">") + 1 or len(piece)
                piece, rest = piece[:cut], piece[cut:]
                if b"<!ENTITY" in piece.replace(b"\0", b""):
                    raise FetchError(
                        "The file is refused: it defines XML entities, which can expand without limit. "
                        "Save it again from Office"
                    )
                if b"purl.oclc.org" in piece:
                    piece = _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", piece)
                yield piece
            yield rest


class Part:
    """One XML file in the archive. The part with no name stands for the archive itself."""

    def __init__(self, package: Package, name: str) -> None:
        self._package = package
        self.name = name

    def tree(self, classes: Any = None) -> Element:
        """Parse the whole part. `classes` is the element class lookup of python-docx or python-pptx."""
        parser = etree.XMLParser(**_SAFE)
        parser.set_element_class_lookup(classes)
        for piece in self._package.pieces(self.name):
            parser.feed(piece)
        return parser.close()

    def stream(self, *tags: str, classes: Any = None) -> Iterator[Element]:
        """Each element with one of the tags, as it ends. Call `release` on it to keep the memory flat."""
        parser = etree.XMLPullParser(tag=tags, **_SAFE)
        parser.set_element_class_lookup(classes)
        for piece in self._package.pieces(self.name):
            parser.feed(piece)
            for _, element in parser.read_events():
                yield element
        parser.close()

    def root_tag(self) -> str:
        parser = etree.XMLPullParser(events=["start"], **_SAFE)
        for piece in self._package.pieces(self.name):
            parser.feed(piece)
            for _, element in parser.read_events():
                return str(etree.QName(element).localname)
        return ""

    @cached_property
    def relationships(self) -> dict[str, Relationship]:
        folder, file = posixpath.split(self.name)
        index = posixpath.join(folder, "_rels", f"{file}.rels")
        found = {}
        for entry in Part(self._package, index).tree() if index in self._package else ():
            target, is_external = entry.get("Target", ""), entry.get("TargetMode") == "External"
            if not is_external:
                target = posixpath.normpath(posixpath.join("/", folder, target.replace("\\", "/")))[1:]
            kind = entry.get("Type", "").rpartition("/")[2]
            found[entry.get("Id")] = Relationship(kind, target, is_external)
        return found

    def by_id(self, key: str | None) -> "Part | None":
        found = self.relationships.get(key or "")
        is_here = found and not found.is_external and found.target in self._package
        return Part(self._package, found.target) if found and is_here else None

    def related(self, *kinds: str) -> Iterator["Part"]:
        keys = (key for key, it in self.relationships.items() if it.kind in kinds)
        return filter(None, map(self.by_id, keys))

    def links(self) -> list[str]:
        return [it.target for it in self.relationships.values() if it.kind == "hyperlink" and it.is_external]


def release(element: Element) -> None:
    element.clear()
    while element.getprevious() is not None:
        del element.getparent()[0]


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _key(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").lower()
