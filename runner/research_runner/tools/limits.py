"""What one page or file may cost. Together these keep the runner under 512Mi."""

from dataclasses import dataclass

MIB = 1024 * 1024


@dataclass(frozen=True)
class Limits:
    text_bytes: int = 4 * MIB  # HTML and other text is cut here
    pdf_bytes: int = 25 * MIB  # a larger PDF or Office file is refused, since its index is at its end
    characters: int = 4 * MIB
    unpacked_bytes: int = 512 * MIB  # of an Office file, which is never unpacked all at once
    members: int = 10_000  # parts of an Office file
    cells: int = 400_000  # of all tables in a file; the rows after them are left out
    rows: int = 100_000
    links: int = 300
    redirects: int = 10
    downloads: int = 6  # bodies held at once; only one of them may be past text_bytes
    download_seconds: float = 30  # robots.txt, redirects and the body together
    extraction_seconds: float = 20
    extraction_memory: int = 256 * MIB
