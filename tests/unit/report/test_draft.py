import pytest

from research_core.report.writers.markdown import write
from tests.support.reports import parse

URLS = {"https://a.example/docs": 1, "https://b.example/wiki/Cat_(animal)": 2, "https://c.example/": 3}


def tidied(markdown):
    return write(parse(markdown, URLS).tree())


def claims(markdown):
    return [(claim.text, claim.sources) for claim in parse(markdown, URLS).claims]


@pytest.mark.parametrize(
    "citation",
    [
        *[
            "[1]",
            "【1】",
            "［１］",
            "[^1]",
            "[Source 1]",
            "[source: 1]",
            "(Source 1)",
            "[[1]]",
            "[S1]",
            "[#1]",
        ],
        *[
            "【1†source】",
            "[1, p. 4]",
            "[cite: 1]",
            "[来源1]",
            r"\[1\]",
            "([1])",
            "(see [1])",
            "[¹]",
            "[1][1]",
        ],
        *["<sup>[1]</sup>", "**[1]**", "[1](https://a.example/docs)", "[[1]](https://a.example/docs)"],
        *["[2](https://a.example/docs)", "([source](https://A.example/docs#top))", "https://a.example/docs"],
        *["(https://a.example/docs)", "<https://a.example/docs>", "[1](https://invented.example/)"],
    ],
)
def test_every_form_of_citation_comes_out_as_a_number_in_brackets(citation):
    draft = parse(f"Cats purr {citation}.", URLS)
    assert write(draft.tree()) == "Cats purr [1]."
    assert [claim.sources for claim in draft.claims] == [(1,)]


@pytest.mark.parametrize(
    "citation",
    ["[1, 2, 3]", "[1][2][3]", "[1-3]", "[1]–[3]", "[1], [2] and [3]", "【1、2、3】", "[Sources 1; 2-3]"],
)
def test_several_sources_make_one_claim(citation):
    assert tidied(f"Cats purr {citation}.") == "Cats purr [1][2][3]."


@pytest.mark.parametrize(
    "markdown",
    [
        "Cats purr [1]. Dogs bark [2].",
        "Cats purr.[1] Dogs bark.[2]",
        "Cats purr. [1] Dogs bark. [2]",
        "Cats purr.¹ Dogs bark.²",
        "Cats purr.<sup>1</sup> Dogs bark.<sup>2</sup>",
        "[1] Cats purr. [2] Dogs bark.",
        "[1] Cats purr.\n[2] Dogs bark.",
        "[1]\n\nCats purr.\n\n[2]\n\nDogs bark.",
        "Cats purr.\n\n[1]\n\nDogs bark.\n\n[2]",
        "Cats purr.\n\nSource: [1]\n\nDogs bark.\n\nSource: [2]",
        "**Cats purr.** [1] *Dogs bark [2].*",
        "[Cats](https://a.example/docs) purr. Dogs bark. [Wiki](https://b.example/wiki/Cat_(animal))",
        '<a href="https://a.example/docs">Cats</a> purr. Dogs bark (https://b.example/wiki/Cat_(animal)).',
        "Cats purr [1]. Dogs [bark][w].\n\n[1]: https://a.example/docs\n[w]: https://b.example/wiki/Cat_(animal)",
        "> Cats purr [1].\n\n1. Dogs bark [2].",
    ],
)
def test_a_citation_goes_to_its_own_sentence_wherever_it_stands(markdown):
    assert claims(markdown) == [("Cats purr.", (1,)), ("Dogs bark.", (2,))]


def test_a_citation_before_its_paragraph_covers_all_of_it():
    assert tidied("[1] Cats purr. They also sleep.") == "Cats purr [1]. They also sleep [1]."


def test_abbreviations_decimals_and_code_end_no_sentence():
    text = "Dr. J. Smith of the U.S. Navy, e.g. in v1.2, ran `a. B` at No. 5"
    assert claims(f"{text} [1].") == [(text.replace("`", "") + ".", (1,))]


def test_sentences_without_spaces_are_told_apart():
    draft = parse("猫会打呼噜【1】。鸟类每天都会唱歌。狗会叫。[2]", URLS)
    assert [claim.text for claim in draft.claims] == ["猫会打呼噜。", "狗会叫。"]
    assert draft.uncited == 1


def test_code_is_left_alone_and_cites_nothing():
    markdown = "Use `a[1]` or ``<b>`x`</b>``.\n\n```html\n<img src=x> a[2] https://a.example/docs\n```"
    draft = parse(markdown, URLS)
    assert (write(draft.tree()), draft.claims) == (markdown, [])


def test_years_and_intervals_are_no_citations():
    assert claims("In [2023] it lay in [0, 1].") == []


def test_list_items_and_table_rows_are_claims():
    draft = parse(
        "- **Speed.** It is fast [1]\n  - Very [2]\n\n| A | B |\n|-|-|\n| x [3] | 5 |\n| y | 6 |", URLS
    )
    assert [(claim.text, claim.columns) for claim in draft.claims] == [
        ("Speed. It is fast", None),
        ("Very", None),
        ("x | 5", "A | B"),
    ]


@pytest.mark.parametrize(
    "table", ["| A [1] |\n|-|\n| x |\n| y |", "| A |\n|-|\n| x |\n| y |\n\n*Source: [1]*"]
)
def test_a_citation_of_a_whole_table_covers_each_row(table):
    assert claims(table) == [("x", (1,)), ("y", (1,))]


@pytest.mark.parametrize("heading", ["# Cats purr", "# Cats purr all day and all night", "## Fares rose 40%"])
def test_a_title_or_a_heading_with_a_figure_keeps_its_citation_and_is_checked(heading):
    markdown = f"{heading} [1]\n\nDogs bark [2]."
    assert tidied(markdown) == markdown
    assert claims(markdown)[0] == (heading.lstrip("# "), (1,))


def test_a_short_heading_without_a_figure_is_only_a_label():
    assert tidied("## Fares and times [1]\n\nDogs bark [2].") == "## Fares and times\n\nDogs bark [2]."


def test_only_prose_counts_as_uncited():
    markdown = (
        "# A title is here\n\nThis has none. This has one [1]. It has these parts:\n\n- Nor has this one"
    )
    assert parse(markdown, URLS).uncited == 2


def test_a_link_to_a_page_that_was_not_fetched_is_no_link():
    draft = parse("See [the study](https://no.example/a). Try https://no.example/b.", URLS)
    assert write(draft.tree()) == "See the study. Try `https://no.example/b`."
    assert [claim.unfetched for claim in draft.claims] == [("https://no.example/a",)]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("A ![x](https://a.example/docs) cat", "A cat"),
        ("A ![x][r] cat\n\n[r]: https://no.example/x.png", "A cat"),
        ("<div>A <img src=x onerror=y><b>cat</b></div>", "A cat"),
        ("A <script>alert(1)</script><!-- x -->cat", "A cat"),
        ("A [cat](javascript:alert(1))", "A cat"),
        ("The <dialog> and <b> elements", "The &lt;dialog> and &lt;b> elements"),
        ("From <script> up to </script>.", "From &lt;script> up to &lt;/script>."),
        ("If a<b while c>d", "If a&lt;b while c>d"),
        ("A <b>big </b> cat <br> purrs", "A big cat purrs"),
        ("10<sup>-6</sup> g of H<sub>2</sub>O", "10⁻⁶ g of H₂O"),
        ("A List<String>", "A List&lt;String>"),
        ("A &lt;img src=x&gt;", "A &lt;img src=x>"),
        ("A cat [⚠ unsupported]", r"A cat \[⚠ unsupported\]"),
    ],
)
def test_images_and_html_do_not_survive(markdown, expected):
    assert tidied(markdown) == expected


@pytest.mark.parametrize(
    "wrapper", ["```markdown\n{}\n```", "```\n{}\n```", "Here it is:\n\n````md\n{}\n````", "```markdown\n{}"]
)
def test_a_fence_around_the_whole_report_is_taken_off(wrapper):
    report = "# Cats\n\n```sh\nls\n```\n\nCats purr [1]."
    assert tidied(wrapper.format(report)) == report


@pytest.mark.parametrize(
    "section",
    [
        "## Sources\n\n1. Smith (2020). Invented.",
        "---\n\n**References:**\n- [1] Cats",
        "Sources:\n[1] Cats\n[2] Dogs",
        "### 7. Quellen\n\n[1] Katzen.",
        "## 参考文献\n\n- 猫 [1]",
        "## Heimildir\n\n[1] Cats - https://a.example/docs\n[2] Dogs - https://no.example/",
        "## Heimildir\n\n- [Cats](https://a.example/docs)\n- [Dogs](https://no.example/)",
        "## Heimildir\n\n- [1] Cats\n- [2] Dogs",
        "[1] Smith, J. A study of cats. https://a.example/docs",
        "[^1]: All about cats, page 4.",
    ],
)
def test_the_models_own_list_of_sources_is_dropped(section):
    assert tidied(f"Cats purr [1].\n\n{section}") == "Cats purr [1]."


@pytest.mark.parametrize(
    "section",
    [
        "## Sources\n\nMost power comes from wind [2].",
        "## Facts\n\n- Most power comes from [wind](https://c.example/)",
        "## Facts\n\n[2] Most power comes from wind https://c.example/.",
    ],
)
def test_real_content_at_the_end_is_kept(section):
    assert "Most power comes from wind" in tidied(f"Cats purr [1].\n\n{section}")


@pytest.mark.parametrize(
    "section",
    [
        "## Sources\n\n| Source | Share |\n| --- | --- |\n| Wind | 30% [2] |",
        "## Main sources\n\n- Wind: 30% of power [2]\n- Sun: 20% [3]\n\nBoth grow [2].",
        "## Sources\n\nThe sources disagree on this, and both are old.",
        "**Source**\n\nThe river rises in the Alps.",
    ],
)
def test_findings_under_a_heading_that_names_sources_are_kept(section):
    assert tidied(f"Cats purr [1].\n\n{section}") == f"Cats purr [1].\n\n{section}"


@pytest.mark.parametrize(
    "entries",
    [
        "- The 2024 survey of cats [1]",
        "- PetCo: The 2024 survey of cats [1]",
        "| No. | Title |\n|-|-|\n| [1] | A survey of 9 dogs |",
        "Smith, J. (2020). A study that was never read.",
    ],
)
def test_a_list_that_only_names_sources_is_dropped_wherever_its_numbers_stand(entries):
    draft = parse(f"Cats purr [1].\n\n## Sources\n\n{entries}", URLS, {1: "The 2024 Survey of Cats"})
    assert write(draft.tree()) == "Cats purr [1]."


@pytest.mark.parametrize(
    ("row", "claim"),
    [
        ("`a|b` | pipe [1]", "a|b | pipe"),
        ("$|x|$ | norm [1]", "$|x|$ | norm"),
        ("a | b | c [1]", "a | b | c"),
    ],
)
def test_a_row_with_too_many_pipes_loses_no_cell(row, claim):
    assert claims(f"| A | B |\n|-|-|\n| {row} |") == [(claim, (1,))]


@pytest.mark.parametrize(
    "formula",
    ["$x[1]$", "$A@B^T$", "\\begin{equation}\na_1 * b_1\n+ c\n\\end{equation}", "$$\na * b\n\n+ c * d\n$$"],
)
def test_a_formula_is_published_as_written(formula):
    assert tidied(formula) == formula.replace("\n\n", "\n")


def test_a_section_after_the_list_of_sources_is_kept():
    assert tidied("## Sources\n\n- A\n\n## Risks\n\nNone.") == "## Risks\n\nNone."
