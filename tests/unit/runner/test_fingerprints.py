import pytest

from research_runner.fingerprints import fingerprint

BODY = "\n\n".join(
    f"The harbour's {n}th quay took {n * 31} ships in the spring – a record." for n in range(4, 12)
)
PAGE = f"# Zorb\n\n{BODY}"


@pytest.mark.parametrize(
    "copy",
    [
        PAGE.replace("\n\n", "\n").replace(" took", "\n  took"),
        PAGE.replace("'", "’").replace("–", "-").replace("spring", "spr\N{SOFT HYPHEN}ing"),
        f"## Zorb\n\n{BODY}",
        f"# Zorb\n\nBy Ann Lee and Bo Ek, 6 May 2014\n\n{BODY}",
        f"# Zorb\n\nPublished on May 6, 2014\n\n{BODY}\n\n© 2014 The Mirror",
        f"{PAGE}\n\nThis article was originally published on The Coast Post.",
        f"{PAGE}\n\n(Source: https://example.org/zorb)",
    ],
)
def test_a_copy_in_another_layout_or_with_a_credit_is_the_same_text(copy):
    assert fingerprint(copy, ignore_credits=True) == fingerprint(PAGE, ignore_credits=True)


@pytest.mark.parametrize(
    "other",
    [
        PAGE.replace("124", "125"),
        PAGE.replace("124", "-124"),
        PAGE.replace("124", "1.24"),
        PAGE.replace("took", "never took", 1),
        f"# Zarb\n\n{BODY}",
        f"{PAGE}\n\nBy default the quay is shut",
        f"{PAGE}\n\nUpdated: the quay is shut since 2020",
        f"{PAGE}\n\nBy Monday, March 3, 2025",
        f"{PAGE}\n\nSource: 10.0.0.7",
        f"{PAGE}\n\nCopyright lasts for 70 years.",
    ],
)
def test_a_version_that_says_anything_else_is_another_text(other):
    assert fingerprint(other, ignore_credits=True) != fingerprint(PAGE, ignore_credits=True)


def test_signs_count_and_so_do_credits_in_the_users_own_sources():
    texts = ["5 %", "+ 5 %", "- 5 %", "> 5 %", PAGE, f"{PAGE}\n\nAuthor: Ann Lee"]
    assert len(set(map(fingerprint, texts))) == len(texts)
