"""Search and blind scoring, on a manual of two pages."""

import json

import pytest

from hack.demo.console import DemoError
from hack.quality import blind, manuals, scores
from hack.quality.search import Search


@pytest.fixture(autouse=True)
def manual(tmp_path, monkeypatch):
    monkeypatch.setattr(manuals, "FOLDER", tmp_path / "manuals")
    manual = manuals.MANUALS["sqlite"]
    (manual.folder / "c3ref").mkdir(parents=True)
    (manual.folder / "c3ref/wal.html").write_text("<title>WAL</title><h2>Writers</h2>One <b>at</b> a time.")
    (manual.folder / "index.html").write_text("<title>Index</title><p>Writers, writers</p>")
    return manual


def test_search_finds_loose_text_in_nested_folders_and_skips_indexes(manual):
    (hit,) = Search([manual])("How many writers? site:example.org")
    assert (hit.page, hit.title, hit.snippet) == ("c3ref/wal.html", "SQLite: WAL", "Writers: One at a time.")


def test_reports_are_scored_blind_and_averaged_by_name(tmp_path):
    ours, theirs = tmp_path / "ours.md", tmp_path / "theirs.md"
    ours.write_text("<http://127.0.0.1:8800/c3ref/wal.html> Open http://127.0.0.1:80/app.html")
    theirs.write_text("https://docs.example/invented.html")
    first, second = tmp_path / "first", tmp_path / "second"
    assert blind.prepare("Q", {"ours": ours, "theirs": theirs}, first) == ["invented.html"]
    blind.prepare("Q", {"theirs": theirs, "ours": ours}, second)
    assert (
        first / "A.md"
    ).read_text() == "<https://docs.example/c3ref/wal.html> Open http://127.0.0.1:80/app.html"
    assert "One at a time." in (first / "pages/c3ref/wal.txt").read_text()
    assert not any("theirs" in file.read_text() for file in first.rglob("*.*"))

    def scoring(score):
        return {"scores": dict.fromkeys(scores.MEASURES, score), "citations": [{"holds": score > 5}]}

    (first / "scores.json").write_text(json.dumps({"A": scoring(9), "B": scoring(4)}))
    (second / "scores.json").write_text(json.dumps({"A": scoring(6), "B": scoring(8)}))
    table = scores.table([first, second])
    assert "| Insight | 8.5 | 5.0 |" in table
    assert "| 2 of 2 | 1 of 2 |" in table
    (second / "scores.json").write_text(json.dumps({"A": scoring(6)}))
    with pytest.raises(DemoError, match="exactly A, B"):
        scores.table([second])
