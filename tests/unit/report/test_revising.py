"""A published report, taken up again, changes only where one of its claims does."""

import random
import re
from collections import Counter
from dataclasses import replace

import pytest

from research_core.api.evidence import UNSUPPORTED_MARK, Claim, Evidence
from research_core.report import publishing, tree
from research_core.report.mending import ClaimTexts, MendedDraft
from research_core.report.publication import Publication
from research_core.report.reader.known_sources import KnownSources
from research_core.report.revising import spelling
from research_core.report.revising.draft import PublishedDraft
from tests.support import publications, releases
from tests.support.reports import parse
from tests.support.varied_reports import varied_report

BLEMISH = re.compile(
    r"[.。]{2}|\S  +\S| [.,。]|\\\*|\*{4}| $|^ ?[.,)”」]|^\|[ :|-]+\|$(?!\n\|)", re.MULTILINE
)


def published(markdown, **options):
    return publications.publication("Which ferry?", markdown, ["A", "B", "C", "D"], **options)


def without_tree(made):
    """As release 0.1.0 and trimming leave it."""
    return replace(made, evidence=made.evidence.model_copy(update={"tree": None}))


def released(folder):
    evidence = Evidence.model_validate_json((folder / "evidence.json").read_bytes())
    return Publication("", (folder / "report.md").read_text(encoding="utf-8"), evidence)


def revised(earlier, *, replacing=None, turning=(), citing=None, adding=None):
    """As a refresh publishes it. `turning` names the statements whose verdict is now the opposite."""
    draft, claims = PublishedDraft.of(earlier)
    draft, replacing = draft.citing(citing or {}), replacing or {}
    if adding:
        added = parse(adding[1])
        draft = draft.adding(adding[0], list(added.tree().blocks()), added.claims)
    texts, known = ClaimTexts(draft), KnownSources({}, str, None)
    mended = MendedDraft(draft, {id: it and texts.replacement(id, it, known) for id, it in replacing.items()})
    final = []
    for it in mended.statements:
        origin = mended.origins[it.id]
        old = None if origin in replacing else claims.get(origin)
        claim = old or Claim(text=it.text, verdict="supported")
        if origin in turning:
            verdict = "supported" if claim.verdict == "unsupported" else "unsupported"
            claim = claim.model_copy(update={"verdict": verdict})
        if it.is_cited or claim.verdict == "unsupported":
            final.append(claim.model_copy(update={"id": it.id, "sources": list(it.sources)}))
    text, evidence = publishing.publish(mended, final, earlier.evidence.sources)
    return Publication(earlier.title, *spelling.as_published(text, evidence, earlier))


def links(made):
    """Each citation and mark, with the words of the claim that it opens."""
    claims = made.evidence.claims_by_id()
    inlines = (it for block in made.tree.blocks() for it in block.all_inlines())
    return [(it.source, claims[it.claim].text) for it in inlines if it.kind in ("citation", "mark")]


def body(made):
    return made.markdown.partition("## Sources")[0].strip()


def blemishes(made):
    text = body(made)
    return Counter(BLEMISH.findall(text)) + Counter(
        {pair: abs(text.count(pair[0]) - text.count(pair[1])) for pair in ("()", "「」", "“”")}
    )


def id_of(made, words):
    return next(it.id for it in PublishedDraft.of(made)[0].statements if words in it.text)


def assert_is_published_again_as_it_was(earlier):
    again = revised(earlier)
    assert again.markdown == revised(again).markdown == earlier.markdown
    assert links(again) == links(earlier)
    assert again.tree is again.evidence.tree
    before, after = ([it.model_dump(exclude={"id"}) for it in at.evidence.claims] for at in (earlier, again))
    assert after == before


@pytest.mark.parametrize("name", ["english", "arabic", "japanese"])
def test_a_report_is_published_again_as_it_was(name):
    earlier = getattr(publications, name)()
    assert_is_published_again_as_it_was(earlier)
    assert_is_published_again_as_it_was(without_tree(earlier))
    assert revised(earlier).evidence == earlier.evidence


@pytest.mark.parametrize("folder", releases.recorded("published"), ids=releases.label)
def test_a_released_report_keeps_its_spelling_outside_the_section_that_changes(folder):
    earlier = released(folder)
    assert_is_published_again_as_it_was(earlier)
    later = revised(earlier, replacing={id_of(earlier, "600 seconds"): "It waits for 300 seconds [3]."})
    old = "It closes a server connection that is idle for 600 seconds"
    assert later.markdown == earlier.markdown.replace(old, "It waits for 300 seconds")


def test_an_old_list_of_sources_keeps_those_that_nothing_cites():
    made = without_tree(published("The fare is 120 kroner [1]."))
    assert_is_published_again_as_it_was(
        replace(made, markdown=f"{made.markdown}- [2] B — <https://ferries.example/2>\n")
    )


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(n, marks=pytest.mark.slow) for n in range(8, 20))]
)
def test_any_one_edit_changes_only_its_own_section_and_reads_cleanly(seed):
    made = published(varied_report(seed), failed=["13", "17"])
    for earlier in (made, without_tree(made)):
        assert_is_published_again_as_it_was(earlier)
        draft = PublishedDraft.of(earlier)[0]
        for it in random.Random(seed).sample(draft.statements, 2):
            new = (
                "| New | 7777 [4] |"
                if it.columns
                else "新運賃は7777です[4]。"
                if seed % 4 == 1
                else "It is 7777 [4]."
            )
            removed, replaced = (revised(earlier, replacing={it.id: text}) for text in (None, new))
            turned = revised(earlier, turning=[it.id])
            recited = revised(earlier, citing={it.id: (4,)} if it.sources else {})
            added = revised(earlier, adding=(0, "It is 7777 [4]."))
            for later in (removed, replaced, turned, recited, added):
                assert not blemishes(later) - blemishes(earlier), body(later)
                sections = re.split(r"\n\n(?=##)", body(earlier))
                assert sum(section not in later.markdown for section in sections) <= 1 or later is removed
                others = [link for link in links(later) if link[1] != it.text and "7777" not in link[1]]
                assert others == [link for link in links(earlier) if link[1] != it.text]
            assert it.text not in [own.text for own in PublishedDraft.of(removed)[0].statements]
            assert [source for source, text in links(replaced) if "7777" in text] == [4]
            assert abs(turned.markdown.count(UNSUPPORTED_MARK) - made.markdown.count(UNSUPPORTED_MARK)) == 1
            assert [n for n, text in links(recited) if n and text == it.text] == [4] * bool(it.sources)


@pytest.mark.parametrize(
    ("markdown", "left"),
    [
        ("運賃は12です[1]。「第3便」は運休です[2]。", "「第3便」は運休です[2]。"),
        ("朝は晴れです[1]。「第12便」は運休です[2]。", "朝は晴れです[1]。"),
        (
            "朝は晴れです[1]。運賃は12クローネです。「第3便」は運休です[2]。",
            "朝は晴れです[1]。「第3便」は運休です[2]。",
        ),
        (
            "It is open [1]. “Route 12” is its name [2]. (It is long [3].)",
            "It is open [1]. (It is long [3].)",
        ),
        ("« Route 12 » est son nom [1]. Elle est longue [2].", "Elle est longue [2]."),
        ("**It costs 12 kroner [1]. It is open [2].**", "**It is open [2].**"),
        ("It is open [1].\n\n| Boat | Fare |\n|-|-|\n| Day | 12 [2] |", "It is open [1]."),
    ],
)
def test_a_removed_claim_takes_its_own_marks_and_no_others(markdown, left):
    for earlier in (published(markdown), without_tree(published(markdown))):
        assert body(revised(earlier, replacing={id_of(earlier, "12"): None})) == left


def test_a_mark_comes_and_goes_before_the_full_stop():
    earlier = published("It is open [1]. *It costs 12 kroner [2].* Take a coat with you.")
    marked = revised(earlier, turning=[id_of(earlier, "12"), id_of(earlier, "coat")])
    mark = UNSUPPORTED_MARK
    assert body(marked) == f"It is open [1]. *It costs 12 kroner [2] {mark}.* Take a coat with you {mark}."
    assert revised(marked, turning=[id_of(marked, "12"), id_of(marked, "coat")]).markdown == earlier.markdown


TABLE = "| Boat | Fare |\n| --- | --- |\n"


@pytest.mark.parametrize(
    ("section", "added", "expected"),
    [
        ("- It is open [1].", "- It is new [2].", "- It is open [1].\n- It is new [2]."),
        (
            f"{TABLE}| Day | 5 [1] |",
            f"{TABLE}| Night | 7 [2] |",
            f"{TABLE}| Day | 5 [1] |\n| Night | 7 [2] |",
        ),
        ("It is open [1].\n\n---", "It is new [2].", "It is open [1].\n\nIt is new [2].\n\n***"),
    ],
)
def test_an_addition_goes_on_with_the_sections_list_or_table_and_stays_above_its_rule(
    section, added, expected
):
    layout = "## Boats\n\n{}\n\n## Piers\n\nIt is long [3]."
    assert body(revised(published(layout.format(section)), adding=(0, added))) == layout.format(expected)


def test_a_new_section_goes_above_the_sources():
    later = revised(published("It is open [1]."), adding=(tree.heading("Piers"), "It is new [2]."))
    assert body(later) == "It is open [1].\n\n## Piers\n\nIt is new [2]."
    assert links(later) == [(1, "It is open."), (2, "It is new.")]
