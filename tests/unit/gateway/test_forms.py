"""What the form for a new task makes of what is typed and chosen."""

import unicodedata
from hashlib import sha256

import pytest

from research_core import typed as typed_text
from research_core.api.task import Sources, TaskSpec
from research_core.kube import plans
from research_gateway.pages import forms, source_choice
from research_gateway.problems import Problem
from research_gateway.submission import fingerprint


def spec(values, **options):
    return forms.spec_of({"prompt": "Why?", **values}, **options)


def errors(values, **options):
    with pytest.raises(Problem) as raised:
        spec(values, **options)
    return forms.errors_of(raised.value)


@pytest.mark.parametrize(
    "typed",
    [
        *("1500", "1,500", "1.500", "1 500 words", "1\u202f500", "1\xa0500", "1'500", "1\u2019500", "1_500"),
        *("１５００", "１，５００語", "١٥٠٠", "١٬٥٠٠ كلمة", "۱۵۰۰", "१,५००", "\u200f1500\u200e"),
        *("About 1,500 Words", "~1500", "1.5k", "1,5K words", "ca. 1.500 Wörter", "1500words"),
    ],
)
def test_a_length_is_read_as_people_type_it(typed):
    assert spec({"words": typed}).words == 1500


@pytest.mark.parametrize(
    "typed",
    [
        "60 pages",
        "3000 characters",
        "1500字",
        "1000-1500",
        "15,00",
        "150.5",
        "0.500",
        "1,500.000",
        "9" * 5000,
    ],
)
def test_a_length_that_may_mean_something_else_is_refused(typed):
    assert errors({"words": typed}) == {"words": "must be one whole number, such as 1,500"}


@pytest.mark.parametrize(
    ("path", "typed", "expected"),
    [
        ("budget.tokens", "2,00,000", 200_000),
        ("budget.tokens", "1.2M tokens", 1_200_000),
        ("budget.cost", "0,50", "0.50"),
        ("budget.cost", ".5", "0.5"),
        ("budget.cost", "٠٫٥", "0.5"),
        ("budget.time", "30 Min.", "30m"),
        ("budget.time", "1 hour and 30 minutes", "1h30m"),
        ("budget.time", "1,5 h", "1.5h"),
        ("budget.time", "500ms", "500ms"),
        ("outline", "- Costs\n\n## Risks\n2030 and after", ["Costs", "Risks", "2030 and after"]),
        (
            "sources.urls",
            "1. <https://a.example/x,y>,\n- https://b.example",
            ["https://a.example/x,y", "https://b.example"],
        ),
        (
            "sources.excludeUrls",
            "https://a.example, https://b.example\nold lease.pdf",
            ["https://a.example", "https://b.example", "old lease.pdf"],
        ),
        (
            "sources.documents",
            "Contracts, configmap/rents",
            [{"configMap": "contracts"}, {"configMap": "rents"}],
        ),
        ("outline", "\ufeff- A\n·\tB\n\uf0b7\tC\n・D\n-\n\u200b\n-5 °C", ["A", "B", "C", "D", "-5 °C"]),
        ("sources.urls", "\u200fhttps://a.example/a\u200cb\u200c", ["https://a.example/a\u200cb"]),
        ("sources.urls", "• [The manual](https://a.example/x_(y))", ["https://a.example/x_(y)"]),
        ("sources.urls", "http://a.example?u=http://b,http://c", ["http://a.example?u=http://b,http://c"]),
        (
            "sources.excludeUrls",
            "http://a.example,http://b.example",
            ["http://a.example", "http://b.example"],
        ),
        ("sources.includeDomains", "• a.org\n2. b.org and *.c.org", ["a.org", "b.org", "*.c.org"]),
        ("sources.use", "Wiki; tickets、wiki", ["wiki", "tickets"]),
    ],
)
def test_the_other_inputs_are_too(path, typed, expected):
    found = spec({path: typed}).wire()
    for name in path.split("."):
        found = found[name]
    assert found == expected


def test_a_rule_for_every_domain_is_not_taken_for_a_bullet():
    for rule in ("*", "a.org, *", "a.org\n*"):
        assert list(errors({"sources.excludeDomains": rule})) == ["sources.excludeDomains"]


def test_a_run_of_combining_marks_is_never_normalized_whole(monkeypatch):
    lengths, normalize = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda form, text: lengths.append(len(text)) or normalize(form, text)
    )
    marks = "\u0301" * 2000 + "\u0316" * 2000
    for read in (typed_text.count, typed_text.amount, typed_text.duration, typed_text.names):
        read(marks)
    shown = plans.EditablePlan(questions=[marks])
    assert plans.changes(shown, shown) == {}
    assert max(lengths) <= 500


def test_a_message_stands_beside_its_input_in_plain_words():
    found = errors({"words": "0", "budget.cost": "1,000", "sources.documents": "a b_c", "sources.use": "a!"})
    assert set(found) == {"words", "budget.cost", "sources.documents", "sources.use"}
    assert found["words"] == "must be at least 50"
    assert found["sources.documents"].startswith("entry 2: must be a name")


@pytest.mark.parametrize(
    ("values", "has_files", "use"),
    [
        ({}, False, None),
        ({}, True, None),
        ({"sources.use": "wiki"}, False, ["wiki"]),
        ({"web": "yes"}, True, ["web"]),
        ({"web": "yes", "sources.use": "wiki"}, False, ["web", "wiki"]),
        ({"web": "no"}, True, []),
    ],
)
def test_the_web_is_named_only_if_the_asker_chose_it(values, has_files, use):
    assert (spec(values, has_files=has_files).sources or Sources()).use == use


@pytest.mark.parametrize(
    ("values", "at_fault"),
    [
        ({"web": "no"}, "web"),
        ({"web": "no", "sources.use": "web wiki"}, "sources.use"),
        ({"sources.documents": "contracts", "sources.urls": "https://a.example"}, "sources.urls"),
        ({"attached": "lease.pdf", "web": "yes"}, "files"),
    ],
)
def test_a_choice_of_sources_that_cannot_be_meant_is_refused(values, at_fault):
    assert list(errors(values)) == [at_fault]


def test_a_copy_of_a_web_task_does_not_take_files_that_are_added_to_the_web():
    assert spec(source_choice.values_from(Sources(use=["web"])), has_files=True).sources is None


def test_the_fingerprint_of_a_task_without_files_is_the_one_that_earlier_releases_stored():
    assert fingerprint(TaskSpec(prompt="Why?")) == sha256(b'{"prompt": "Why?"}').hexdigest()
