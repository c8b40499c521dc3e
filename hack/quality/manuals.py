"""Debian's manuals, each unpacked under .tools with the paths that its pages have on the site."""

import re
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from markdown_it import MarkdownIt

from hack.demo import apt
from hack.demo.console import DemoError, say
from tests.support.tools import ROOT, TOOLS

FOLDER = TOOLS / "manuals"
# Debian's English folder of Apache's manual holds a few pages in Portuguese.
_NOT_ENGLISH = re.compile(rb'<html lang="(?!en)')
_SIBLING_LINK = re.compile(rb'href="(?=[\w.-]+\.html[#"])')


@dataclass(frozen=True)
class Package:
    name: str
    root: str
    """A pattern for the folder that holds its pages."""
    prefix: str
    """Goes before each page's path on the site."""
    versioned: str = ""
    """For a metapackage, a pattern for the name of the real one."""


@dataclass(frozen=True)
class Manual:
    name: str
    label: str
    packages: Sequence[Package]
    not_prose: str
    """A pattern for the pages that search leaves out: lists that would match any query, and copies."""

    @property
    def folder(self) -> Path:
        return FOLDER / self.name

    def prose(self) -> Iterator[str]:
        paths = sorted(file.relative_to(self.folder).as_posix() for file in self.folder.rglob("*.html"))
        return (path for path in paths if not re.fullmatch(self.not_prose, path.removesuffix(".html")))


_ALL = (
    Manual(
        "postgresql",
        "PostgreSQL",
        [Package("postgresql-doc", r"doc/postgresql-doc-\d+/html", "pg-", r"postgresql-doc-\d+")],
        r"pg-(bookindex|index|sql-keywords-appendix|release.*)",
    ),
    Manual(
        "sqlite",
        "SQLite",
        [Package("sqlite3-doc", "doc/sqlite3", "")],
        r"(releaselog|syntax)/.*|(keyword_)?index|.*crossref|c3ref/.*list|sitemap|doclist|docs"
        r"|changes|chronology|(old)?news|requirements|capi3ref|session|syntaxdiagrams|fileformat2",
    ),
    Manual("git", "Git", [Package("git-doc", "doc/git-doc", "git/")], r".*/(howto-|api-)?index"),
    Manual(
        "python",
        "Python",
        [Package("python3-doc", r"doc/python3\.\d+/html", "python/", r"python3\.\d+-doc")],
        r".*/index|python/(py-modindex|genindex.*|contents|search|whatsnew/changelog|includes/.*)",
    ),
    Manual(
        "apache",
        "Apache",
        [Package("apache2-doc", "doc/apache2-doc/manual/en", "apache/")],
        r"apache/(index|sitemap|mod/(index|directives|quickreference|overrides))",
    ),
    Manual(
        "debian",
        "Debian",
        [
            Package("debian-handbook", "doc/debian-handbook/html/en-US", "debian-handbook/"),
            Package("debian-reference-en", "debian-reference", "debian-reference/"),
        ],
        r".*/index(\.en)?",
    ),
    # This project's own docs, which a recording may hold.
    Manual("operator", "research-operator", [], ""),
)
MANUALS = {manual.name: manual for manual in _ALL}


def prepare(manuals: Sequence[Manual]) -> None:
    """Download those that are not here yet."""
    if MANUALS["operator"] in manuals:
        _render_docs(MANUALS["operator"].folder / "operator")
    missing = [manual for manual in manuals if not manual.folder.exists()]
    if not missing:
        return
    FOLDER.mkdir(parents=True, exist_ok=True)
    try:
        apt.update()
        for manual in missing:
            _download(manual)
    except (OSError, subprocess.CalledProcessError, tarfile.TarError) as error:
        raise DemoError(f"the manuals could not be downloaded with apt ({error}).") from error


def find_page(path: str) -> Path | None:
    """The file behind a path of the site, in any manual that is here."""
    if ".." in path.split("/"):
        return None
    return next((file for manual in _ALL if (file := manual.folder / path.lstrip("/")).is_file()), None)


def _render_docs(pages: Path) -> None:
    pages.mkdir(parents=True, exist_ok=True)
    for file in (ROOT / "docs").glob("*.md"):
        text = file.read_text("utf-8")
        body = MarkdownIt().enable("table").render(re.sub(r"\.md(?=[#)])", ".html", text))
        title = escape(text.partition("\n")[0].lstrip("# "))
        page = f'<!doctype html><meta charset="utf-8"><title>{title}</title><body>{body}</body>'
        (pages / f"{file.stem}.html").write_text(page, "utf-8")


def _download(manual: Manual) -> None:
    say(f"Downloading the {manual.label} manual")
    with tempfile.TemporaryDirectory(dir=FOLDER) as temporary:
        pages = Path(temporary, "pages")
        for package in manual.packages:
            name = apt.dependency(package.name, package.versioned) if package.versioned else package.name
            _unpack(apt.download(name, pages.parent), package, pages)
        pages.rename(manual.folder)


def _unpack(archive: bytes, package: Package, pages: Path) -> None:
    for name, html in apt.html_files(archive):
        page = re.fullmatch(rf"\./usr/share/{package.root}/(.+)", name)
        if not page or _NOT_ENGLISH.search(html):
            continue
        if not package.prefix.endswith("/"):  # the files are renamed, so their links must be too
            html = _SIBLING_LINK.sub(b'href="' + package.prefix.encode(), html)
        file = pages / f"{package.prefix}{page[1]}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(html)
