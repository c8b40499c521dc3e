import pytest

from tests.support.reports import check, document, parse


def verdict(claim, page):
    [result] = check(parse(f"{claim} [1]."), {1: document(page)})
    return result.verdict


@pytest.mark.parametrize(
    ("claim", "page"),
    [
        ("Furthermore, it is therefore usually very slow", "It is slow."),
        ("The children won and took it", "Each child wins and takes it."),
        ("Quill retired in November", "Quill quit on Nov. 3."),
        ("Roughly twelve million voted", "12,000,000 voted."),
        ("Backups | Ordinary files | Nightly", "Backups are files."),
        ("Die Sitzung wird von der Datenbank nach einer Pause beendet", "Die Sitzung wird von uns beendet."),
    ],
)
def test_rewording_is_no_fault(claim, page):
    assert verdict(claim, page) == "matched"


def test_one_strange_name_fails_a_short_claim_but_not_a_long_one():
    page = "The chemistry prize went to a young teacher from the northern coast."
    assert verdict("The prize went to Quill", page) == "unsupported"
    assert verdict("The chemistry prize went to Quill, a young teacher", page) == "matched"


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ('The critic praised the film "Gone with the Storm" for its rich colours', "matched"),
        ('The critic praised the film "The Big Bet" for its rich colours', "matched"),
        ('The critic praised its "rich colours"', "matched"),
        ('The critic said that the film has "rich colours"', "unsupported"),
        ('The critic praised the film for its "deep colours"', "unsupported"),
        ('The critic praised the film as "not rich colours"', "unsupported"),
    ],
)
def test_a_title_or_a_term_in_quotation_marks_is_checked_as_words(claim, expected):
    assert verdict(claim, "A critic praised the film, whose colour is rich.") == expected
