"""Which of a page's text is its content."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_runner.tools.errors import FetchError
from research_runner.tools.extract.html.marks import PLACEHOLDER
from tests.support.html_pages import LINES, MENU, NEWS, PROSE, article, page, read

FACT = "The quay took 7000 ships."
QUESTION = (
    "<p>I cannot find how busy the harbours are, and the yearbook stops short of the present day. </p>" * 2
)
COMMENTS = "".join(
    f"<div class=comment><a class=author href=/u>{who}</a><div class=comment-body><p>{said}</p></div></div>"
    for who, said in (
        ("ann", LINES[0].replace("Ash", "Yew")),
        ("bob", FACT),
        ("cy", LINES[1].replace("Birch", "Box")),
    )
)


@pytest.mark.parametrize("frugal", [False, True])
@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<div>Port: 5432</div><p>No.</p>", "Port: 5432\n\nNo."),
        ("<p>Set idle_session_timeout to <b>2</b>*n [ms]</p>", "Set idle_session_timeout to 2*n [ms]"),
        ("<pre>if a &lt; b:\n    <i>go</i>()<button>Copy</button></pre>", "```\nif a < b:\n    go()\n```"),
        ("<pre><div>one</div><div>```</div></pre>", "````\none\n```\n````"),
        ("<pre>a[2] <span class=comment># so</span></pre>", "```\na[2] # so\n```"),
        ("<ol start=3><li>Mix<ul><li>8 g</ul><li><p>Bake</ol>", "3. Mix\n  - 8 g\n4. Bake"),
        ("<dl><dt>-v<dd>Loud</dl>", "-v\n\nLoud"),
        ('<section id="cookies"><h2>Cookies</h2><p>Off.</p></section>', "## Cookies\n\nOff."),
        ('<div class="sidebar"><p>Tip: dredge.</p></div>', "Tip: dredge."),
        ('<h2>See also</h2><p><a href="tides">Tides</a></p>', "## See also\n\nTides"),
    ],
)
def test_a_manual_keeps_its_short_lines_and_code_but_no_furniture(html, markdown, frugal):
    body = (
        f'{MENU}<main><h1>Harbours</h1>{PROSE}{html}</main><div class="cookie-notice">We use cookies.</div>'
        '<div class="sidebar">Popular now</div><footer>All rights reserved</footer>'
    )
    assert read(page(body), frugal=frugal).text == "\n\n".join(["# Harbours", *LINES, markdown])


@pytest.mark.parametrize("frugal", [False, True])
@pytest.mark.parametrize("prose", [PROSE, f"<p>{FACT}</p>"], ids=["long", "short"])
@pytest.mark.parametrize("name", ["<h1>Port Press</h1>", "<div>Port Press</div>"], ids=["h1", "div"])
def test_the_sites_header_and_aside_around_an_article_are_left_out(name, prose, frugal):
    own = f"<article><header><h1>Harbours</h1></header>{prose}</article>"
    header = f"<header>{name}<p>All that moves on the water, told each morning for 40 years.</p></header>"
    aside = "<aside><p>Our readers get 20% off at the chandlery, from now until the regatta.</p></aside>"
    assert read(page(header + own + aside), frugal=frugal).text == read(page(own), frugal=frugal).text


def test_a_header_with_the_only_headline_belongs_to_the_article_after_it():
    text = read(page(f"<header><h1>Harbours</h1><p>{FACT}</p></header><article>{PROSE}</article>")).text
    assert text == "\n\n".join(["# Harbours", FACT, *LINES])


def test_a_story_is_its_body_without_headline_byline_captions_teasers_or_comments():
    story = (
        "<h1>Harbours</h1><div class=byline>By Ann Lee</div>"
        f"<div><p>{LINES[0]}</p><figure><img src=a.jpg><figcaption>The quay at dawn</figcaption></figure>"
        "<p>Read more: <a href=/x>Ten lighthouses to see before the winter</a></p>"
        f"<h2>Piers</h2><p>{LINES[1]}</p>"
        f"<p>{LINES[2]}</p><p>Correction: it is 12.</p></div>"
    )
    text = read(page(f"{MENU}<article>{story}</article><div id=comments>{COMMENTS}</div>", head=NEWS)).text
    assert text == "\n\n".join([LINES[0], "## Piers", *LINES[1:3], "Correction: it is 12."])


def test_a_manual_that_calls_itself_an_article_keeps_its_heading_and_notes():
    text = read(article("<pre>ebb</pre><aside>Tip: dredge.</aside><pre>flow</pre>", NEWS)).text
    assert text.startswith("# Harbours\n\n```\nebb\n```\n\nTip: dredge.")


def test_comments_stay_out_under_an_article_that_has_no_metadata():
    html = page(
        f"<main><article><h1>Harbours</h1>{PROSE}</article><section id=comments>{COMMENTS}</section></main>"
    )
    assert FACT not in read(html).text


def posts(template):
    said = (("ann", "<br>".join(LINES)), ("bob", FACT), ("cy", LINES[0].replace("Ash", "Yew")))
    return "".join(template.format(n=n, who=who, said=text) for n, (who, text) in enumerate(said))


@pytest.mark.parametrize(
    ("body", "head", "url"),
    [
        (f"<h1>How busy?</h1><div class=post>{QUESTION}</div><div class=comments>{COMMENTS}</div>", "", "/a"),
        (f"<article>{PROSE}</article><div id=comments>{COMMENTS}</div>", NEWS, "/o/r/issues/12"),
        (f"<div itemscope itemtype='https://schema.org/QAPage'>{PROSE}{COMMENTS}</div>", NEWS, "/a"),
        (f"<article>{PROSE}</article><div class=reply><b>bob</b><p>{FACT}</p></div>", "", "/a"),
        (f"<div class=thread><div>{PROSE}</div>{COMMENTS}</div>", "", "/a"),
        (
            posts("<div class='timeline-comment'><a class=author href=/u>{who}</a><p>{said}</p></div>"),
            "",
            "/a",
        ),
        (posts("<div class='post bg{n}'><p class=author>{who}</p><div>{said}</div></div>"), NEWS, "/a"),
        (posts("<article class=message><h4 class=username>{who}</h4><div>{said}</div></article>"), "", "/a"),
        (posts("<div><b>From: {who}</b><pre>{said}</pre></div>"), "", "/a"),
        (f"<table>{posts('<tr class=comment><td>{who}<td>{said}')}</table>", "", "/a"),
        (
            f"<noscript>{posts('<div>{who}<p>{said}</div>')}</noscript>",
            "<meta name=generator content=Discourse>",
            "/a",
        ),
    ],
    ids=range(11),
)
def test_a_threads_replies_are_kept_with_who_wrote_them(body, head, url):
    text = read(page(MENU + body, head=head), f"https://example.com{url}").text
    assert text.index("bob") < text.index(FACT)
    assert "About us" not in text


@pytest.mark.parametrize("head", ["", NEWS])
@pytest.mark.parametrize(
    "body",
    [
        f"<form action=a.aspx><div>{PROSE}<p>{FACT}</p></div></form>",
        f"<div id=app></div><noscript><p>Enable JavaScript.</p>{PROSE}<p>{FACT}</p></noscript>",
        f"<main><article>{PROSE}</article><article><h2>Later</h2><p>{FACT}</p></article></main>",
        f"<article>{PROSE}<details><summary>More</summary>{FACT}</details></article>",
        f"<article>{PROSE}<div role=tabpanel hidden><p>{FACT}</p></div></article>",
        f"<main><div>{PROSE}</div><div class=accordion><div style='display:none'>{FACT}</div></div></main>",
        f"<article>{PROSE}<button aria-controls=p>More</button><div id=p hidden>{FACT}</div></article>",
        f"<x-page><template shadowrootmode=open>{PROSE}<p>{FACT}</p></template></x-page>",
        f"<table><tr><td><a href=/>Start</a><td>{PROSE}<p>{FACT}</p></table>",
        f"<div class=sidebar-layout><div class=content-sidebar>{PROSE}<p>{FACT}</p></div></div>",
        f"<div class='modal social'>{PROSE}<p>{FACT}</p></div>",
        f"<aside>{PROSE}<p>{FACT}</p></aside>",
        f"<div hidden>{PROSE}<p>{FACT}</p></div><p>Loading…</p>",
        "<p>Loading…</p><script type='application/ld+json'>"
        + json.dumps({"@graph": [{"@type": "Article", "articleBody": "\n".join([*LINES, FACT])}]})
        + "</script>",
    ],
    ids=range(14),
)
def test_the_content_is_found_wherever_it_sits(body, head):
    text = read(page(MENU + body, head=head)).text
    assert [text.count(line) for line in (*LINES, FACT)] == [1] * 7
    assert not any(word in text for word in ("|", "About us", "JavaScript"))


def test_a_tabs_content_comes_under_its_name():
    tabs = "".join(f"<button role=tab aria-controls={name}>{name}</button>" for name in ("Linux", "Mac"))
    panels = "<div role=tabpanel id=Linux>apt</div><div role=tabpanel id=Mac hidden>brew</div>"
    assert "Linux\n\napt\n\nMac\n\nbrew" in read(article(f"<div>{tabs}</div>{panels}")).text


@pytest.mark.parametrize("head", ["", NEWS])
@pytest.mark.parametrize("wrapper", ["div style='display: none'", "noscript", "template"])
def test_a_hidden_copy_of_the_article_is_left_out(wrapper, head):
    html = article(f"<{wrapper}>{PROSE}</{wrapper.split()[0]}>", head)
    assert read(html).text.count(LINES[2]) == 1


def test_a_users_own_file_keeps_all_that_is_visible():
    html = page(
        "<meta http-equiv=refresh content='0;url=/x'><h1>Access denied</h1><p class=comment>Check this</p>"
        "<p hidden>Draft</p><footer>Page footer</footer>"
    )
    assert read(html, "file:a.html", whole=True).text == "# Access denied\n\nCheck this\n\nPage footer"


def test_the_title_is_the_first_one_outside_pictures_or_else_the_headline():
    assert (
        read(page("<svg><title>Logo</title></svg><p>Text<title>Other</title>", "A &amp; B")).title == "A & B"
    )
    assert read(f"{NEWS}<svg><title>Logo</title></svg><h1>Piers</h1>{PROSE}").title == "Piers"


TAGS = "table tr td pre ul ol li a h1 p nav svg title body html sup sub del math mfrac msup noscript".split()  # noqa: SIM905
SOUP = [
    *(f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")),
    *("<td colspan=0 rowspan=x>", "<td colspan=3 rowspan=2>", "<a href>", "<a href=#a>", "<base href=//[>"),
    *("<p class id style role>", "<span class=katex>", "<span hidden>", "<img alt=Yes>", "<br>", "<!--"),
    *("&#0;", "&#xD800;", "&#xFDD0;", "word", "2", "[1]", " ", PROSE[:200]),
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(SOUP), max_size=40).map("".join), st.booleans(), st.sampled_from(["", NEWS]))
def test_any_tag_soup_gives_text_without_placeholders(soup, frugal, head):
    text = read(f"{head}<p>The first paragraph is always there to be read.</p>{soup}", frugal=frugal).text
    assert text
    assert not PLACEHOLDER.search(text)


def test_spanning_cells_cannot_blow_a_page_up():
    html = f"<table><tr><td colspan=39 rowspan=99999>{'x' * 100}<td>1{'<tr><td>2' * 3000}</table>"
    assert len(read(html, frugal=True).text) < 1_000_000


@pytest.mark.parametrize("head", ["", NEWS])
@pytest.mark.parametrize(
    "body",
    [
        f"<h1>Harbours take 431 ships</h1><div>{PROSE}</div>",
        f"{PROSE}<figure><img src=a.jpg><figcaption>The quay is 431 m long.</figcaption></figure>",
        f"{PROSE}<aside><p>Berths: 431</p></aside>",
        f"<ul><li>431 ships</ul><div>{PROSE}</div>",
        f"<div>{PROSE}</div><p>Ships: 431.</p>",
        f"{PROSE}<footer>Correction: it was 431.</footer>",
    ],
    ids=range(6),
)
def test_a_figure_beside_the_body_is_kept(body, head):
    assert "431" in read(page(f"{MENU}<article>{body}</article>", head=head)).text


@pytest.mark.parametrize("name", ["menu", "share-price", "subscription-plan"])
def test_a_box_named_like_furniture_keeps_its_figure(name):
    assert "431 crowns" in read(article(f"<div class={name}>431 crowns</div>")).text


@pytest.mark.parametrize(
    "box",
    [
        "<figure><figcaption>The quay on 14 May 2014</figcaption></figure>",
        "<aside>14 min read</aside>",
        "<aside><a href=/a>Top 14 piers</a></aside>",
        "<div class=cookie-consent>We have 14 partners.</div>",
        "<footer><div class=comment>I saw 14 ships.</div></footer>",
    ],
)
def test_a_figure_does_not_bring_back_dates_counters_links_or_comments(box):
    assert "14" not in read(page(f"<article>{PROSE}{box}</article>", head=NEWS)).text


def test_stories_that_differ_only_in_their_headlines_have_different_texts():
    east, west = (page(f"<h1>{port} closes</h1>{PROSE}", head=NEWS) for port in ("Eastport", "Westport"))
    assert read(east).text != read(west).text


def test_a_short_question_keeps_its_answers_though_it_is_called_an_article():
    html = page(f"<div>{QUESTION}<p>Who knows?</p></div><div class=comments>{COMMENTS}</div>", head=NEWS)
    assert FACT in read(html).text


NEXT_DATA = f"<script type=application/json>{json.dumps({'props': {'post': {'content': PROSE}}})}</script>"


@pytest.mark.parametrize(
    "body",
    [f"<p>Loading…</p>{NEXT_DATA}", f"<iframe srcdoc='{PROSE}'></iframe>", f"<nav><div>{PROSE}</div>"],
    ids=range(3),
)
def test_a_page_that_seems_blank_is_read_from_its_data_or_its_unclosed_menu(body):
    assert read(page(body)).text == "\n\n".join(LINES)


def test_embedded_data_does_not_rescue_an_error_page():
    with pytest.raises(FetchError, match="not exist"):
        read(page(f"<h1>Page not found</h1>{NEXT_DATA}"))


@pytest.mark.parametrize(
    "contents",
    ["<ul><li><a href='#a'>Tide tables</a></ul>", "<dl><dt><a href='port.html#a'>2.1. Tides</a></dl>"],
)
def test_a_manuals_table_of_contents_is_left_out(contents):
    sections = "".join(f"<p>{line} Part {n}.</p>" for n in range(5) for line in LINES)
    text = read(page(f"<div><h1>Port</h1>{contents}<h2 id=a>2.1. Tides</h2>{sections}</div>")).text
    assert [line for line in text.splitlines() if "Tide" in line] == ["## 2.1. Tides"]
