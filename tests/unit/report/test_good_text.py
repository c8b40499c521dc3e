"""No step loses or changes what a report says."""

import lxml.html
import pytest
from markdown_it import MarkdownIt

from research_core.report import render_report
from tests.support.reports import parse, published

URLS = {"https://a.example/": 1, "https://b.example/": 2, "https://c.example/": 3}
TITLES = {
    1: "Solar power in Spain - Wikipedia",
    2: "Coal 2024: analysis and forecast",
    3: "How wind farms work",
}
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def draft(markdown):
    return parse(markdown, URLS, TITLES)


def views(markdown):
    """report.md as a renderer shows it, and the page."""
    report, evidence = published(draft(markdown))
    page = lxml.html.fromstring(render_report(report, evidence))
    for part in page.xpath("//details | //section"):
        part.drop_tree()
    for button in page.xpath("//button"):
        button.text = f"[{button.text}]"
    return lxml.html.fragment_fromstring(RENDERER.render(report), create_parent=True), page


def assert_shows(markdown, expected):
    assert [view.text_content().strip() for view in views(markdown)] == [expected, expected]


@pytest.mark.parametrize("heading", ["## Main sources", "### Sources", "**Key sources**", "## Quellen"])
@pytest.mark.parametrize(
    "section",
    [
        "- Solar [1]\n- Coal [2]\n- Wind [3]",
        "1. Coal\n2. Gas",
        "- Gas: second largest in the annual survey [2]",
        "| Source | Share |\n| --- | --- |\n| Coal | 30% |\n| Gas | 20% |",
        "| Source | Kind |\n| --- | --- |\n| Coal | fossil [2] |",
        "The main ones are:\n\n- Coal is the largest of them.\n- Gas comes second.\n\nBoth fall [1].",
        "```python\nprint(1)\n```",
    ],
)
def test_findings_under_a_heading_that_can_name_a_topic_stay(heading, section):
    markdown = f"Power is cheap [1].\n\n{heading}\n\n{section}\n"
    assert published(draft(markdown))[0] == markdown


@pytest.mark.parametrize(
    ("section", "kept"),
    [
        ("### Fossil\n\nCoal gives a third of it [2].", "### Fossil"),
        ("- [2] Coal gives a third of it.\n- [3] Wind gives a fifth.", "Wind gives a fifth [3]."),
        ("- Coal gives a third of it ([IEA](https://b.example/)).", "Coal gives a third"),
        ("- [Coal](https://b.example/): 30%\n- [Wind](https://c.example/): 20%", "Wind [3]: 20%"),
        ("| Fuel | Share |\n|-|-|\n| Coal | 30% |\n\nSource: [2]", "| Coal | 30% [2] |"),
    ],
)
def test_findings_stay_however_they_cite(section, kept):
    assert kept in published(draft(f"Power is cheap [1].\n\n## Main sources\n\n{section}"))[0]


@pytest.mark.parametrize(
    "section",
    [
        "- Solar power in Spain [1]\n- How wind farms work [3]",
        "- [1] Solar power in Spain.\n- [3] How wind farms work.",
        "These were used:\n\n1. Solar power in Spain\n2. How wind farms work",
        "### Web\n\n- [Solar](https://a.example/): explains how the panels work.",
        "- PostgreSQL documentation [1]\n- The IEA's annual report [2]",
        "| Title | Year |\n|-|-|\n| Cats | 2020 |\n| Dogs | 2021 |",
        "1. Smith, J. (2020). Why 50% of cats purr.\n2. Jones (2021). Dogs.",
    ],
)
def test_a_list_of_works_under_the_same_heading_goes(section):
    assert (
        published(draft(f"Power is cheap [1].\n\n## Main sources\n\n{section}"))[0] == "Power is cheap [1].\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        "The server answers [404] to it",
        "The server answers [404]",
        "It logs [500], and stops",
        "Users rated it on a scale [1-5]",
        "Users rated it on a scale of [1-3] each day",
        "Take x[1] from it",
        "Take data[1] and matrix[1][2]",
        "It starts with [12] and ends in [12]",
        "It is in x[1]",
        "Take sys.argv[1] and m[0][1] and m[1][2] from it",
        "Then results[2] holds the name",
        "Set total[1] = 5",
        "It listens on [80, 443]",
        "It listens on [22, 80]",
        "Element [12] is empty",
        "Pin [4] is the ground",
        "The default is [12]",
        "The call returns [1, 2, 3] at once",
        "Values lie in the interval [1, 2]",
        "The matrix [[1, 2], [2, 3]] has an inverse",
        "It printed [ 1  2  3] for them",
        "It printed [10" + "  1  2  3" * 13 + "] for them",
        "错误码[404]表示找不到 it",
    ],
)
def test_a_sentences_own_numbers_in_brackets_are_text(text):
    expected = " ".join(text.split())
    assert [(it.text, it.sources) for it in draft(f"{text} [3].").claims] == [(f"{expected}.", (3,))]
    assert_shows(f"{text} [3].", f"{expected} [3].")


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("Cats purr [7].", (7,)),
        ("Cats purr [99].", (99,)),
        ("Cats purr.[42] Dogs bark.", (42,)),
        ("Cats purr [1][12].", (1, 12)),
        ("Cats purr [1, 12].", (1, 12)),
        ("Cats purr [12], and dogs bark [1].", (12, 1)),
        ("Smith [4] found that cats purr.", (4,)),
        ("Cats purr, according to [12].", (12,)),
        ("- Cats purr [12]", (12,)),
        ("猫会叫[12]。", (12,)),
        ("Cats purr [Source 404].", (404,)),
        ("Cats[1] purr and dogs[2] bark.", (1, 2)),
        ("It has vitamin C[1].", (1,)),
        ("It is 5 m[1].", (1,)),
        ("It works at scale [1-3].", (1, 2, 3)),
        ("Set `x`[1] first.", (1,)),
    ],
)
def test_a_number_where_a_citation_stands_is_one_even_if_made_up(text, sources):
    assert [it.sources for it in draft(text).claims] == [sources]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("10<sup>6</sup> 10<SUP> 6 </SUP> 10<sup class='a'>–3</sup> 2<sup>*n*+1</sup>", "10⁶ 10⁶ 10⁻³ 2ⁿ⁺¹"),
        ("10<sup>1.5</sup> 10<sup>1,5</sup> 2<sup>k</sup> C<sub>max</sub>", "10^(1.5) 10^(1,5) 2^k C_max"),
        (
            "The 1<sup>st</sup> has C,<sup>14</sup>C and 2<sup>2<sup>3</sup></sup>",
            "The 1st has C,¹⁴C and 2^2³",
        ),
        ("2*3*4 is 24, and 2**3 is below 4**5", "2*3*4 is 24, and 2**3 is below 4**5"),
    ],
)
def test_scripts_and_products_keep_their_meaning(markdown, expected):
    assert_shows(markdown, expected)


@pytest.mark.parametrize(
    "markdown",
    [r"Take \(x_i\), \( a * b * c \) and \[y^2\]", r"Take \(v = [1]\) and $a_i$", "\\[\nx_i \\, y\n\\]"],
)
def test_a_formula_stays_as_it_was_written_in_the_markdown_and_on_the_page(markdown):
    assert published(draft(markdown))[0].startswith(markdown)
    assert markdown in views(markdown)[1].text_content()


@pytest.mark.parametrize(
    ("markdown", "stressed"),
    [
        ("これは**「重要」**です", "重要"),
        ("これは**重要。**次は**大事**です", "重要"),
        ("**注意：**这很重要", "注意"),
        ("增长了**50%**以上", "50"),
        ('他说**"好"**了', "好"),
        ("**스크립트(script)**는 빠르다", "스크립트"),
        ("これは*「重要」*です", "重要"),
        ("**Note:**this matters", "Note"),
    ],
)
def test_emphasis_beside_punctuation_shows_no_asterisks(markdown, stressed):
    assert_shows(markdown, markdown.replace("*", ""))
    assert all(stressed in view.xpath("string(.//strong | .//em)") for view in views(markdown))


@pytest.mark.parametrize(
    "sentence",
    [
        "The VW ID. Buzz has a range of 400 km",
        "Buyers like the Volkswagen ID. 4 best",
        "Its rival is the ID. Buzz",
        "Yahoo! Finance lists it",
        "It is owned by Yum! Brands",
        "It won on the Zorb! Network",
        "She moved to St. Louis and Ft. Worth",
        "Shares of U.S. Steel rose",
        "It stands at 124 N. Capitol Ave. West",
        "Chanel No. 5 is in Eq. 3",
        "Martin Luther King Jr. Day is in January",
        "John F. Kennedy met J. A. Smith",
        "Warner Bros. Discovery and Acme Mfg. Co. Ltd. sued",
        "The case is Smith vs. The State",
    ],
)
def test_a_stop_in_a_name_ends_no_sentence(sentence):
    assert [it.text for it in draft(f"Cats purr. {sentence} [1].").claims] == [f"{sentence}."]


@pytest.mark.parametrize(
    "before",
    [
        "It is made in the U.S. The",
        "It was sold to Yahoo! The",
        "He met Sammy Davis Jr. Their",
        "It belongs to Acme Inc. However,",
        "Each row has an ID. Big",
        "It is sold in the EU. Big",
        "It takes 5 ms. Big",
        "Oranges have vitamin C. Big",
        "It boils at 100 °C. Big",
        "The answer is no. Big",
        "It is so fast! Big",
    ],
)
def test_a_sentence_can_end_in_such_a_word(before):
    assert [it.text for it in draft(f"{before} cats purr [1].").claims] == [
        f"{before.split()[-1]} cats purr."
    ]
