"""Small pages for the tests of the HTML reader."""

from research_runner.tools.extract.html import read_html

URL = "https://example.com/harbours/page"
LINES = [
    f"Harbour {name} was shaped by tides, by the weather and by trade, as the survey shows in detail."
    f" The piers at {name} were rebuilt after the storms, and most are still in daily use."
    for name in ("Ash", "Birch", "Cedar", "Elm", "Fir", "Oak")
]
PROSE = "".join(f"<p>{line}</p>" for line in LINES)
MENU = '<nav><a href="/">Home</a> <a href="/about">About us</a></nav>'
NEWS = '<meta property="og:type" content="article">'


def page(body, title="Harbours", head=""):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def article(body, head=""):
    return page(f"{MENU}<main><article><h1>Harbours</h1>{body}{PROSE}</article></main>", head=head)


def read(html, url=URL, *, frugal=False, whole=False):
    return read_html(html, url, frugal=frugal, whole=whole)
