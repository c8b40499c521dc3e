"""The date that a page gives itself."""

import json
from datetime import date

import pytest

from tests.support.html_pages import PROSE, article, page, read


def linked(data):
    return f"<script type='application/ld+json'>{json.dumps(data)}</script>"


def meta(name, content):
    return f"<meta name='{name}' content='{content}'>"


@pytest.mark.parametrize(
    "head",
    [
        meta("article:modified_time", "2020-01-01")
        + meta("article:published_time", "2014-05-06T23:30:00-08:00"),
        meta("DC.date.issued", "2014-05-06"),
        meta("citation_publication_date", "2014/5/6"),
        meta("citation_date", "2014 May 6"),
        meta("pubdate", "20140506"),
        meta("date", "Tue, 06 May 2014 08:00:00 GMT"),
        meta("article:published_time", "0001-01-01") + meta("article:modified_time", "2014-05-06"),
        linked(
            {"@graph": [{"@type": "WebSite", "datePublished": "2001-01-01"}, {"datePublished": "2014-05-06"}]}
        ),
        meta("generator", "MediaWiki")
        + linked({"datePublished": "2003-01-01", "dateModified": "2014-05-06"}),
    ],
)
def test_metadata_gives_the_date(head):
    assert read(article("", head)).published == "2014-05-06"


@pytest.mark.parametrize(
    "line",
    [
        "<div>By Ann Lee, <time datetime='2014-05-06T08:00'>Tuesday</time></div>",
        "<p class=byline>Ann Lee in Leith, May 6th, 2014</p>",
        "<p>By Ann Lee | 6 May 2014</p>",
        "<p>Posted on Tuesday, May 6, 2014 by Ann</p>",
        "<p>Published 6 May 2014 · Updated 1 June 2020</p>",
        "<p>Updated <time datetime=2020-06-01>1 June 2020</time></p><p>Published: 2014-05-06</p>",
        "<p>Veröffentlicht am 06.05.2014</p>",
        "<p>Publié le 6 mai 2014 à 8h00</p>",
        "<p>6 de mayo de 2014</p>",
        "<p>Updated 1 June 2020 | Published 6 May 2014</p>",
        "<time class=updated datetime=2020-06-01>Monday</time> <time datetime=2014-05-06>Tuesday</time>",
        "<dl><dt>Published<dd>6 May 2014</dl>",
        "<p>2014年5月6日</p>",
        "<span itemprop=datePublished content=2014-05-06></span>",
        "<p>Last updated: May 6, 2014</p>",
    ],
)
def test_a_byline_gives_the_date(line):
    assert read(article(line)).published == "2014-05-06"


def test_a_manuals_last_change_is_its_date():
    html = page(f"<h1>Tides</h1>{PROSE}<footer>This page was last modified on 6 May 2014.</footer>")
    assert read(html).published == "2014-05-06"


@pytest.mark.parametrize(
    "html",
    [
        page(f"<h1>Tides</h1>{PROSE}<footer>© 2014 Port News</footer>", head=meta("copyright", "2014-05-06")),
        article("<p>The pier opened on 6 May 2014.</p>"),
        article("<p>The pier opened on <time datetime=2014-05-06>6 May 2014</time>.</p>"),
        article("<p>By 6 May 2014, the pier was open.</p>"),
        article("<p>Next sailing: <time datetime=2014-05-06>6 May 2014</time></p>"),
        article("<p>Date: 6 May 2014</p><p>Venue: the pier</p>"),
        article("<h2>Version 2</h2><p>6 May 2014</p>"),
        article("<table><tr><td>Opened<td>6 May 2014</table>"),
        article("<p class=byline>05/06/2014</p>"),
        article(f"<p>{date.today():%B %d, %Y}</p>"),
        article("", meta("article:published_time", "2099-05-06")),
        article("", meta("article:published_time", "1970-01-01T00:00:00Z")),
        article(
            "",
            linked({"@type": "Event", "startDate": "2014-05-06", "review": {"datePublished": "2014-05-06"}}),
        ),
        article(
            "<div class=comment><time itemprop=datePublished datetime=2014-05-06>6 May 2014</time></div>"
        ),
        page(f"<header><time datetime=2014-05-06>6 May 2014</time></header><h1>Tides</h1>{PROSE}"),
        page(f"<h1>Tides</h1>{PROSE}<aside><a href=/a>Storm</a> Posted on 6 May 2014</aside>"),
        article("<p>Opened: 6 May 2014</p>"),
        article("<dl><dt>Founded<dd>6 May 2014</dl>"),
        article("<p class=byline>Ann Lee, who joined us on 6 May 2014</p>"),
        article("<div itemtype=//schema.org/Book><meta itemprop=datePublished content=2014-05-06></div>"),
        article("", linked([{"headline": name, "datePublished": "2014-05-06"} for name in ("Ash", "Elm")])),
    ],
    ids=range(21),
)
def test_other_dates_are_not_the_pages(html):
    assert read(html).published == ""
