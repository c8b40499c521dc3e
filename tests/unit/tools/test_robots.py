import pytest

from research_runner.tools.robots import allows

PAGE = "https://example.org/page"


def is_our_group(line, end="\n"):
    """It must be so whether the group opens the site or closes it."""
    opens = [line, "Allow: /", "", "User-agent: *", "Disallow: /"]
    closes = ["User-agent: *", "Allow: /", "", line, "Disallow: /"]
    is_opened, is_left_open = (allows(end.join(lines).encode(), PAGE) for lines in (opens, closes))
    assert is_opened != is_left_open
    return is_opened


@pytest.mark.parametrize(
    "name",
    [
        "research",
        "re",
        "research-",
        "research*",
        "operator",
        "research-operator-2",
        "Research Bot",
        "*bot",
        "",
    ],
)
def test_a_group_for_another_token_is_not_ours(name):
    assert not is_our_group(f"User-agent: {name}")


@pytest.mark.parametrize(
    "name", ["Research-Operator", "research-operator/0.1", "research-operator# ours", "*research-operator*"]
)
def test_our_token_counts_in_any_case_and_with_a_version(name):
    assert is_our_group(f"User-agent: {name}")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "field", ["USER-AGENT:", "\tuser-agent : ", "Useragent: ", "User agent: ", "User-agent "]
)
def test_each_spelling_of_the_line_is_matched_alike(field, end):
    assert is_our_group(f"{field}research-operator", end)
    assert not is_our_group(f"{field}research", end)


def test_our_groups_are_merged_and_may_be_shared():
    file = b"""
        User-agent: research-operator
        User-agent: research
        Disallow: /a
        User-agent: research
        Disallow: /b
        User-agent: research-operator/2
        Disallow: /c
        User-agent: * # the rest
        Disallow: /
    """
    assert [allows(file, f"https://example.org/{path}") for path in "abc"] == [False, True, False]
