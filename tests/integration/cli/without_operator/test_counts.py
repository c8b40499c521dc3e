"""What the plugin says of a report's checks."""

import pytest

SOURCE = {
    "id": 1,
    "url": "https://a.example/",
    "title": "",
    "fetchedAt": "2026-01-01T00:00:00Z",
    "sha256": "",
}


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        ({"inferred": 1, "uncited": 3}, "2 supported (1 inferred), 1 unsupported, 3 uncited sentences"),
        ({}, "2 supported, 1 unsupported"),  # as release 0.1.0 stored it
    ],
)
def test_a_finished_tasks_summary_has_each_count_that_was_taken(research, operator, added, expected):
    operator.task("one")
    operator.finish("one", "Text.", citations={"total": 3, "supported": 2, "unsupported": 1, **added})
    assert f"{expected})" in research("watch", "one").stderr
    shown = research.on_terminal("watch", "one")
    assert all(count in shown for count in expected.split(", "))
    assert ("uncited" in shown) == bool(added)


def test_evidence_gives_the_basis_the_checker_and_what_an_uncited_fact_comes_closest_to(research, operator):
    claims = [
        {
            "text": "Cats hum.",
            "sources": [1],
            "verdict": "supported",
            "basis": "inferred",
            "checkedBy": "judge",
        },
        {"text": "Fish fly.", "verdict": "unsupported", "passage": "Fish swim.", "passageSource": 1},
    ]
    operator.task("one")
    operator.finish("one", "Text.", evidence={"sources": [SOURCE], "claims": claims, "uncited": 1})
    result = research("evidence", "one")
    assert "  inferred, checked by the judge" in result.stdout
    assert "  cites no saved source; the closest passage is from [1] https://a.example/" in result.stdout
    assert "1 supported (1 inferred), 1 unsupported, 1 uncited sentence." in result.stderr
