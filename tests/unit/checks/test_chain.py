import weakref

import pytest

from research_core.report import tree
from research_core.report.publishing import publish
from research_runner.checks.readings import gather
from tests.support.clock import Clock
from tests.support.reports import check, document, parse, source

FILLER = "".join(f"Unrelated remarks about gardening fill paragraph {'x' * n}.\n" for n in range(60))


def checked(markdown, *texts):
    [claim] = check(parse(markdown), dict(enumerate(map(document, texts), 1)))
    return claim


def test_a_claim_gets_the_passage_that_backs_it():
    fact = "The server terminates idle sessions after 30 seconds."
    result = checked("Idle sessions are terminated after 30 seconds [1].", FILLER + fact + "\n" + FILLER)
    assert (result.verdict, result.focus, result.passage_source) == ("matched", fact, 1)
    assert fact in result.passage


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        ("Idle sessions end [7].", "Source 7 was never fetched."),
        ("Idle sessions end [1][7].", "Source 7 was never fetched."),
        ("Idle [sessions](https://no.example/) end.", "It links to https://no.example/, which was never"),
        ("Idle sessions end after 45 seconds [1].", "Numbers missing from source 1: 45."),
        ('Idle sessions "end very soon" [1].', "Quotations missing from source 1: “end very soon”."),
        ("Penguins migrate across idle glaciers [1].", "missing: penguins, migrate, glaciers."),
    ],
)
def test_a_failed_claim_says_what_is_missing(claim, reason):
    result = checked(claim, "Idle sessions end after 30 seconds.")
    assert result.verdict == "unsupported"
    assert reason in result.reason


@pytest.mark.parametrize(
    ("claimed", "written"),
    [
        *[("1,000", "1.000"), ("1000", "1 000"), ("1\u202f000", "1'000"), ("1,234.5", "1.234,5")],
        *[("3.5%", "3,5 percent"), ("0.50", "0.5"), ("12", "twelve"), ("twenty-five", "25"), ("12", "１２")],
        *[("1.5 million", "1,500,000"), ("$2bn", "two billion"), ("1,500,000", "150万"), ("30", "٣٠")],
        *[("2016-08-24", "24 August 2016"), ("August 24, 2016", "24.08.2016 (August)"), ("2005", "2004–05")],
        *[("3.11", "3.11.7"), ("305", "三百零五"), ("100,000", "1,00,000"), ("250", "two hundred and fifty")],
    ],
)
def test_a_number_is_found_in_any_format(claimed, written):
    assert checked(f"Total sales: {claimed} [1].", f"Total sales: {written}.").verdict == "matched"


@pytest.mark.parametrize(
    ("claimed", "written"),
    [
        *[("30", "300"), ("5", "3.5"), ("3.5", "35"), ("1,000", "1"), ("100", "100,000"), ("seven", "six")],
        *[("5 million", "5 billion"), ("2016-09-24", "24 August 2016"), ("3.11.8", "3.11.7"), ("１３", "12")],
    ],
)
def test_a_different_number_is_not_mistaken_for_it(claimed, written):
    assert "Numbers missing" in checked(f"Total sales: {claimed} [1].", f"Total sales: {written}.").reason


def test_names_that_the_page_lacks_weigh_more_than_other_words():
    text = "The prize went to a chemist in the spring."
    assert checked("The prize went to a chemist, young and gifted [1].", text).verdict == "matched"
    assert checked("The prize went to a chemist, Ada Quill [1].", text).verdict == "unsupported"


def test_a_quotation_may_differ_in_punctuation_and_leave_words_out():
    text = "She said: it’s a **very**\ngood, [cheap](https://x.example/) and fast tool."
    assert checked('She said "It\'s a very good cheap ... tool" [1].', text).verdict == "matched"
    assert checked('She said "fast tool ... very good" [1].', text).verdict == "unsupported"


def test_several_sources_may_each_back_a_part():
    result = checked(
        "Cats sleep 16 hours, dogs bark 40 times [1][2].", "Cats nap 16 hours.", "Dogs bark 40 times."
    )
    assert (result.verdict, result.passage_source) == ("matched", 2)
    assert [(more.source, more.text) for more in result.more_passages] == [(1, "Cats nap 16 hours.")]


@pytest.mark.parametrize(
    ("text", "true", "false"),
    [
        (
            "数据库会在三十秒后自动终止空闲的会话。",
            "空闲会话在30秒后被数据库终止",
            "企鹅每年冬天穿越冰川迁徙",
        ),
        (
            "データベースは待機中の接続を自動的に終了します。",
            "待機中の接続は自動で終了される",
            "ペンギンは氷河を渡る",
        ),
        ("ฐานข้อมูลจะยุติเซสชันที่ไม่ได้ใช้งานโดยอัตโนมัติ", "เซสชันที่ไม่ได้ใช้งานจะถูกยุติ", "นกเพนกวินอพยพข้ามธารน้ำแข็ง"),
        (
            "База данных завершает неактивные сеансы.",
            "Неактивный сеанс завершается",
            "Пингвины пересекают ледник",
        ),
    ],
)
def test_words_are_checked_in_any_script(text, true, false):
    assert checked(f"{true} [1]", text).verdict == "matched"
    result = checked(f"{false} [1]", text)
    assert (result.verdict, result.checked_by) == ("unsupported", "words")


@pytest.mark.parametrize(
    ("claim", "verdict", "checker"),
    [
        ("Die Sitzung wird nach 30 Sekunden von der Datenbank beendet", "matched", "words"),
        ("PostgreSQL 会终止空闲的会话", "matched", "words"),
        ("La base de données ferme les connexions qui ne font rien", "unsupported", "words"),
        ("数据库会在45秒后终止空闲的会话", "unsupported", "numbers"),
    ],
)
def test_across_languages_only_numbers_and_names_count(claim, verdict, checker):
    result = checked(f"{claim} [1].", "PostgreSQL ends a session that has been idle for 30 seconds.")
    assert (result.verdict, result.checked_by) == (verdict, checker)
    assert "PostgreSQL ends" in result.passage


def test_each_page_is_loaded_once_and_let_go_before_the_next():
    loaded = []

    async def load(number):
        assert all(earlier() is None for earlier in loaded)
        saved = document("Cats purr.")
        loaded.append(weakref.ref(saved))
        return saved

    Clock().run(gather(parse("Cats purr [1][2]. Cats purr [2][3]. Cats purr [1].").claims, load))
    assert len(loaded) == 3


def test_publishing_marks_failed_claims_and_lists_the_sources():
    saved = document("Cats purr. Weight 4.", title="*Cats* <b>\n[x](y)", url="https://example.org/a_b?c=<d>")
    draft = parse("Cats purr [1]. Fish fly [1].\n\n| A | B |\n|-|-|\n| Weight [1] | 9 |\n\nThis is uncited.")
    claims, notices = check(draft, {1: saved}), [tree.heading("Unanswered")]
    report, evidence = publish(draft, claims, [source(1, saved)], notices=notices)
    assert report == (
        "Cats purr [1]. Fish fly [1] [⚠ unsupported].\n\n"
        "| A | B |\n| --- | --- |\n| Weight [1] | 9 [⚠ unsupported] |\n\n"
        "This is uncited.\n\n## Unanswered\n\n## Sources\n\n"
        "- [1] \\*Cats\\* &lt;b> \\[x\\](y) — <https://example.org/a_b?c=%3Cd%3E>\n"
    )
    assert evidence.uncited == 1
    assert evidence.wire()["sources"][0]["fetchedAt"] == "2025-01-01T00:00:00Z"
    assert publish(draft, claims, [source(1, saved)], notices=notices) == (report, evidence)
