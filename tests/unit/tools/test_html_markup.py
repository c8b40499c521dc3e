"""Markup that changes what text means."""

import pytest

from research_runner.checks.facts import is_quoted, letters
from research_runner.passages import Index
from tests.support.html_pages import LINES, NEWS, article, read

STYLE = "<style>/* a */ .c1, span.c2 {vertical-align: super} .gone{text-decoration:line-through}</style>"
POWER = "<msup><mn>10</mn><mn>5</mn></msup>"
TEX = "<annotation encoding='application/x-tex'>10^{5}</annotation>"
MATH = f"<math><semantics>{POWER}{TEX}</semantics></math>"
GLYPHS = "<span>1</span><span>0</span><span><span>5</span></span>"


def written(html):
    """What a piece of a page comes to, which must be the same in a manual and in a news story."""
    manual, story = (read(article(html, STYLE + head)).text.partition(LINES[0])[0] for head in ("", NEWS))
    assert manual == f"# Harbours\n\n{story}"
    return story.strip()


def mark(number):
    return f"<sup class='reference'><a href='#note-{number}'><span>[</span>{number}<span>]</span></a></sup>"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>6</sup> l, 10<sup>&minus;3</sup> s, 2<sup>32</sup>", "10^6 l, 10^−3 s, 2^32"),
        ("40 m<sup>2</sup>, 3 s<sup>-1</sup>, 9 miles<sup>2</sup>", "40 m², 3 s⁻¹, 9 miles²"),
        ("H<sub>2</sub>O, <i>x</i><sub>max</sub>, 101<sub>2</sub>", "H₂O, x_max, 101₂"),
        ("2<sup><i>n</i>+1</sup>, 2<sup>2<sup>k</sup></sup>", "2^(n+1), 2^(2^k)"),
        ("with <sup>14</sup>C and Ca<sup>2+</sup>", "with ¹⁴C and Ca²⁺"),
        ("the 1<sup>st</sup>, le 2<sup>e</sup>, Acme<sup>®</sup>", "the 1st, le 2e, Acme®"),
        ("10<span style='font-size:70%; vertical-align: super'>6</span>", "10^6"),
        ("10<span class=c2>6</span>, CO<span style='vertical-align:sub'>2</span>", "10^6, CO₂"),
        ("10<span style='position:relative;top:-0.5em;font-size:75%'>6</span>", "10^6"),
        ("10<span style='vertical-align:4px;font-size:8px'>6</span>", "10^6"),
        ("10<sup>-</sup><sup>3</sup>, 2×10<sup> 6</sup>", "10^-3, 2×10^6"),
        ("<q>deep wa&shy;ter</q>", "“deep water”"),
        ("as shown [3]. Take [1, 2].", "as shown†. Take [1, 2]."),
        ("<span role=img aria-label='4.5 out of 5'></span>", "4.5 out of 5"),
        ("2<sup>3</sup>&frasl;<sub>4</sub> cups", "2 3/4 cups"),
        ("1<span class=frac><span class=num>1</span><span class=den>2</span></span> cups", "1 1/2 cups"),
        ("<span class=fraction><span>3</span><span>4</span></span> cup", "3/4 cup"),
        ("$19<sup>99</sup>, <span>$5</span><span class=cents>49</span>", "$19.99, $5.49"),
        ("<span>$</span><span class=a>19</span><span class=b>99</span>", "$19.99"),
        ("<span>Berths</span><span>12</span><span>40 m</span>", "Berths 12 40 m"),
        ("$19<small>99</small>", "$19.99"),
        ("740<sup class=footnote>2</sup> ships", "740† ships"),
        ("740<span class=badge>12</span>", "740 12"),
        ("<span class=drop>T</span><span>HE</span> <b>20</b><i>24</i> un<b>told</b>", "THE 2024 untold"),
        ("<del>$50</del><ins>$40</ins>", "~~$50~~ $40"),
        ("1<s>5 <b>or</b> 6</s>7, <span class=gone>8</span>.", "1 ~~5 or 6~~ 7, ~~8~~."),
        ("<span style='text-decoration: line-through'>50</span>40", "~~50~~ 40"),
        ("<span class=old-price>50</span> 40", "~~50~~ 40"),
        ("<span style='display:none'>0007</span>7 piers", "7 piers"),
        ("<span class=sr-only>Price</span>40", "Price 40"),
        ("Good <img class=emoji alt='👍' src=a.png>", "Good 👍"),
        ("Tea <i class='fa fa-check'></i> Ale <i class='bi bi-x-lg'></i>", "Tea ✓ Ale ✗"),
        ("Look <img alt='A crane at dawn' src=a.jpg> here <i class='fa fa-2x fa-home'></i>", "Look here"),
    ],
)
def test_inline_markup_keeps_its_meaning(html, text):
    assert written(f"<p>See: {html}</p>") == f"See: {text}"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (MATH, "10^5"),
        ("<math><mn>1</mn><mfrac><mn>3</mn><mn>4</mn></mfrac></math>", "1 3/4"),
        (
            "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><msqrt><mn>2</mn>"
            "</msqrt></mfrac></math>",
            "(a+b)/(√(2))",
        ),
        ("<m:math><m:msubsup><m:mi>x</m:mi>\n<m:mi>i</m:mi> <m:mn>2</m:mn></m:msubsup></m:math>", "x_i^2"),
        ("<math><mroot><mn>27</mn><mn>3</mn></mroot></math>", "27^(1/3)"),
        (
            f"<span class=katex><span class=katex-mathml>{MATH}</span>"
            f"<span class=katex-html>{GLYPHS}</span></span>",
            "10^5",
        ),
        (
            "<span class=katex><span class=katex-html>10<span class=msupsub>"
            "<span>5</span></span></span></span>",
            "10^5",
        ),
        (
            "<mjx-container><svg><text>105</text></svg>"
            f"<mjx-assistive-mml>{MATH}</mjx-assistive-mml></mjx-container>",
            "10^5",
        ),
        (
            f"<span class=MathJax_Preview>10^5</span><span class=MathJax><nobr>{GLYPHS}</nobr></span>"
            "<script type='math/tex'>10^5</script>",
            "$10^5$",
        ),
        (
            f"<span class=MathJax><nobr>{GLYPHS}</nobr>{MATH}</span><script type='math/tex'>10^5</script>",
            "10^5",
        ),
        (
            "<span class=mwe-math-element>"
            f"<span class=mwe-math-mathml-inline style='display: none'>{MATH}</span>"
            "<img class=mwe-math-fallback-image-inline alt='{\\displaystyle 10^{5}}'></span>",
            "10^5",
        ),
        ("<img class=latex alt='\\frac34' src=f.png>", "$\\frac{3}{4}$"),
    ],
)
def test_a_formula_is_written_once_with_its_value(html, text):
    assert written(f"<p>They hold {html} ships.</p>") == f"They hold {text} ships."


@pytest.mark.parametrize(
    "reference",
    [
        mark(45),
        mark(45) + mark(46),
        "<sup>[45]</sup>",
        "<sup>45</sup>",
        "<sup>45,46</sup>",
        "<sup><a href='#a'>45</a>,<a href='#b'>46</a></sup>",
        "<a href='#fn45'><sup>45</sup></a>",
        "<a href='#fn45'>[45]</a>",
        " [<a href='#r45'>45</a>, <a href='#r46'>46</a>]",
        "<a class='footnote-reference' href='#id'><span>[</span>45<span>]</span></a>",
        "<a role=doc-noteref href='notes.html#n'>45</a>",
    ],
)
def test_a_reference_mark_is_no_number_no_citation_and_spoils_no_quotation(reference):
    text = written(f"<p>It is the busiest{reference} harbour, with 740 ships.{reference} It grows.</p>")
    assert "[" not in text
    assert Index(text, {"#45", "#46", "#740"}).found({"#45", "#46", "#740"}) == {"#740"}
    assert is_quoted("the busiest harbour, with 740 ships. It grows", letters(text))


def test_a_mark_and_its_note_get_the_same_sign():
    notes = "<ol><li id=note-1>Estimated. <a href='#back'>↑</a><li id=note-2>Counted.</ol>"
    text = written(f"<p>In 2019{mark(1)} it had 740{mark(2)} ships.</p>{notes}")
    assert text == "In 2019† it had 740‡ ships.\n\n- † Estimated.\n- ‡ Counted."


def test_a_raised_number_after_a_number_is_a_mark_if_the_page_has_that_note():
    text = written("<p>It had 740<sup>2</sup> ships and 10<sup>2</sup> tugs.</p><p><sup>2</sup> A guess.</p>")
    assert text == "It had 740† ships and 10^2 tugs.\n\n† A guess."


def test_brackets_in_code_and_numbers_in_links_stay():
    html = "<p>It ends.[3] Use <code>f(x).[2]</code> or argv[1], as in section <a href='#s4'>4</a>.</p>"
    assert written(html) == "It ends.† Use f(x).[2] or argv[1], as in section 4."


@pytest.mark.parametrize(
    ("yes", "no", "row"),
    [
        ("<img src=a.png alt=Yes>", "<img src=b.png alt='Not offered'>", "Yes | Not offered"),
        ("<svg aria-label=Yes><path/></svg>", "<svg><title>No</title><path/></svg>", "Yes | No"),
        ("<i class='fas fa-check-circle'></i>", "<span class='icon icon--cross'></span>", "✓ | ✗"),
        ("<svg><use href='#icon-check'/></svg>", "<svg class='lucide lucide-x'></svg>", "✓ | ✗"),
        ("<img src='/i/tick.svg'>", "<img src='/i/cross.svg' alt=''>", "✓ | ✗"),
        ("<i class=material-icons>done</i>", "<i class=material-icons>close</i>", "✓ | ✗"),
        ("<svg aria-hidden=true></svg><span class=sr-only>Yes</span>", "", "Yes | "),
        ("<span role=img aria-label=Yes></span>", "<div title=No class=dot></div>", "Yes | No"),
        ("<svg data-testid=CheckIcon></svg>", "<ion-icon name=close></ion-icon>", "✓ | ✗"),
        ("<button aria-label=Yes><svg></svg></button>", "<button>No</button>", "Yes | No"),
        ("<input type=checkbox checked>", "<input type=checkbox>", "☑ | ☐"),
        ("<img alt=Peru src=pe.png> Peru", "<span class='no-print'></span>", "Peru | "),
    ],
)
def test_icons_in_a_table_stay_distinct(yes, no, row):
    table = f"<table><tr><th>Service<th>North<th>South<tr><td>Fuel<td>{yes}<td>{no}</table>"
    assert written(table).endswith(f"\n| Fuel | {row} |")


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("<tr><td>Ash<td><td>&nbsp;<tr><td><td><td>7", "| Ash |  |  |\n|  |  | 7 |"),
        ("<tr><td>Ash<td colspan=2>Free<tr><td>Elm<td>5", "| Ash | Free | Free |\n| Elm | 5 |  |"),
        ("<tr><td rowspan=2>Ash<td>1<td rowspan=2>9<tr><td>2", "| Ash | 1 | 9 |\n| Ash | 2 | 9 |"),
        ("<tr><th colspan=3>Coast<tr><td>a|b<td><p>8<td>9<br>10", "| Coast |  |  |\n| a\\|b | 8 | 9 10 |"),
        ("<tr style='text-decoration:line-through'><td>Ash<td>5<td>6", "| ~~Ash~~ | ~~5~~ | ~~6~~ |"),
    ],
)
def test_values_stay_under_their_columns(rows, text):
    head = "|  | 2021 | 2022 |\n|---|---|---|\n"
    assert written(f"<table><tr><th><th>2021<th>2022{rows}</table>") == head + text


def test_a_grid_with_the_roles_of_a_table_is_one():
    rows = (
        f"<div role=row><span role=cell>{a}</span><div role=cell>{b}</div></div>" for a, b in ("AB", "12")
    )
    assert written(f"<div role=table>{''.join(rows)}</div>") == "| A | B |\n|---|---|\n| 1 | 2 |"
