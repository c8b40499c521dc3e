"""A report has the length that was asked for, whatever the model's habits."""

import json
import re
from itertools import count

import pytest

from research_runner.agent.writing import asked_length
from tests.support.model import Reply
from tests.support.scripts import GOOD, add_long_pages, always, first

HEADINGS = ["Answer", "Settings", "Poolers", "Risks", "Steps"]


def writes(agent, habit):
    """Asked for n words, the model writes `habit(n)`, under the headings that it is given."""
    numbers = count()

    def before(call):
        if call.kind == "outline":
            listed = [
                {"heading": it, "covers": "timeouts", "words": 100 + 50 * n} for n, it in enumerate(HEADINGS)
            ]
            return Reply.message(json.dumps({"title": "Idle sessions", "sections": listed}))
        if call.kind != "write":
            return None
        asked = int(re.findall(r"about (\d+) words", call.text)[-1])
        headings = re.findall("^## (.*)", call.body["messages"][0]["content"], re.MULTILINE) or HEADINGS

        is_shortening = "is too long" in call.text
        bodies = dict(re.findall(r"^## (.*)\n\n(.*)", call.body["messages"][1]["content"], re.MULTILINE))

        def advice(heading, sentences):
            if is_shortening:
                return re.findall(r"Ask team \w+ about it\.", bodies[heading])[:sentences]
            names = ("".join(chr(97 + int(digit)) for digit in str(next(numbers))) for _ in range(sentences))
            return [f"Ask team {name} about it." for name in names]

        each = max(int(habit(asked)) // len(headings) - 10, 5) // 5
        text = "\n\n".join(f"## {it}\n\n{GOOD} {' '.join(advice(it, each))}" for it in headings)
        return Reply.message(f"Sure! Here it is:\n\n{text}\n\nLet me know if you need more!")

    agent.model.before = before


def words(done):
    return len(done.report.partition("\n## Sources")[0].split())


@pytest.mark.parametrize(
    "habit",
    [lambda n: n, lambda n: 0.6 * n, lambda n: 1.5 * n, lambda n: min(n, 500)],
    ids=["exact", "short", "long", "never over 500"],
)
@pytest.mark.parametrize(
    ("wanted", "cap"),
    [(400, None), (3000, 1500), (3000, None), pytest.param(8000, None, marks=pytest.mark.slow)],
)
def test_words_are_met_within_fifteen_percent(agent, habit, wanted, cap):
    agent.spec["words"] = wanted
    agent.profile["model"]["parameters"] = {"max_tokens": cap} if cap else {}
    writes(agent, habit)
    done = agent.succeeds()
    assert 0.85 * wanted <= words(done) <= 1.15 * wanted
    assert re.findall("^## (.*)", done.report, re.MULTILINE) == [*HEADINGS, "Sources"]
    assert "Sure" not in done.report
    assert "Let me know" not in done.report
    assert ("outline" in agent.model.kinds()) == (wanted > 3000 or bool(cap))


def test_a_draft_of_the_right_length_takes_one_request_and_the_prompts_length_counts(agent):
    agent.spec["prompt"] += " Write about 1,000 words."
    writes(agent, lambda n: n)
    assert 850 <= words(agent.succeeds()) <= 1150
    assert agent.model.kinds().count("write") == 1


def test_the_users_outline_stands_when_the_report_is_written_by_sections(agent):
    agent.spec |= {"words": 5000, "outline": ["Risks", "Costs"]}
    writes(agent, lambda n: n)
    assert re.findall("^## (.*)", agent.succeeds().report, re.MULTILINE) == ["Risks", "Costs", "Sources"]
    assert "Ask team a about it." in [call for call in agent.model.calls if call.kind == "write"][1].text


@pytest.mark.parametrize("wanted", [1000, 9000])
def test_a_model_that_only_repeats_itself_is_published_once_and_the_status_gives_the_length(agent, wanted):
    agent.spec |= {"words": wanted, "outline": ["One", "Two"]}
    always(agent.model, "write", Reply.message(f"## One\n\n{GOOD}"))
    done = agent.succeeds()
    assert done.report.count(GOOD) == 1
    assert f"It has 10 words, where about {wanted} were asked for." in done.message
    assert agent.model.kinds().count("write") <= 4


def test_a_restart_between_sections_writes_none_again(agent):
    agent.spec["words"] = 5000
    writes(agent, lambda n: 0.7 * n)
    agent.run_until(lambda call: agent.model.kinds().count("write") == 3)
    agent.run_until(lambda call: "which is too few" in call.text)
    assert 4250 <= words(agent.succeeds()) <= 5750
    sections = re.findall('Write only "(.*?)"', "".join(call.text for call in agent.model.calls))
    assert sections == ["Answer", "Settings", "Poolers", "Poolers", "Risks", "Steps"]


def test_a_budget_that_ends_between_sections_publishes_those_that_are_written(agent):
    agent.spec |= {"words": 9000, "budget": {"tokens": 14_000}}
    writes(agent, lambda n: n)
    done = agent.run()
    assert (done.phase, done.reason) == ("Partial", "BudgetExhausted")
    assert "## Answer" in done.report
    assert "## Steps" not in done.report
    assert "cut off before its end" in done.report


def sections_are(agent, replies):
    """A report that is written by sections, each with the given reply."""
    agent.spec |= {"words": 4000, "outline": list(replies)}

    def before(call):
        if call.kind == "write":
            asked = re.search('Write only "(.*)" now', call.text)
            reply = replies[asked[1]] if asked else GOOD
            return reply if isinstance(reply, Reply) else Reply.message(reply)
        return None

    agent.model.before = before
    return agent.run()


def test_writing_by_sections_loses_no_text(agent):
    code = "````\n```\n# reload the server\n```\n````"
    replies = {
        "C": f"# A title\n\n**Use C.**\n\n## C\n\n{GOOD}",
        "C++": f"## C++\n\nIt is another language.\n\n{code}",
        "C#": "## C#\n\nI cannot find any prices in the sources, so ask your vendor.",
    }
    done = sections_are(agent, replies)
    expected = [f"## C\n\n**Use C.**\n\n{GOOD}", replies["C++"], replies["C#"].replace("C#", r"C\#")]
    assert done.report.startswith("\n\n".join(expected))


def test_a_section_that_fails_costs_no_other_and_is_named(agent):
    looping = Reply.message("## Risks\n\nPoolers mind it. " + "It is very " * 300, finish="length")
    replies = {"Answer": GOOD, "Costs": "I'm sorry, I can't.", "Risks": looping, "Steps": "Test it first."}
    done = sections_are(agent, replies)
    assert (done.phase, done.reason) == ("Partial", "ReportTruncated")
    assert "## Risks\n\nPoolers mind it.\n\n## Steps\n\nTest it first." in done.report
    assert "did not finish these sections:**\n\n- Costs\n- Risks\n" in done.report


@pytest.mark.parametrize(
    "extra", ["Below is the text, which has about 100 words.\n\n{}", "{}\n\n## Notes\n\nI cut much."]
)
def test_shortening_puts_each_text_in_its_own_section_and_keeps_the_answer(agent, extra):
    def section(product, lines):
        return "## Limits\n\n" + " ".join(f"{product} has limit {'i' * n}." for n in range(1, lines))

    opening = f"# Title\n\n**{GOOD}**"
    short = f"{section('Postgres', 11)}\n\n{section('SQLite', 11)}"
    drafts = [f"{opening}\n\n{section('Postgres', 30)}\n\n{section('SQLite', 30)}", extra.format(short)]
    first(agent.model, "write", *map(Reply.message, drafts))
    agent.spec["words"] = 95
    body = agent.succeeds().report.partition("\n\n## Sources")[0]
    assert body.replace("**", "") == f"{opening}\n\n{short}".replace("**", "")


def test_evidence_that_outgrows_a_request_is_written_by_sections(agent):
    agent.spec["sources"] = {"urls": add_long_pages(agent.web, 30)}
    agent.profile["model"]["contextTokens"] = 12_000
    writes(agent, lambda n: n)
    agent.succeeds()
    assert agent.model.kinds().count("write") == len(HEADINGS)


@pytest.mark.parametrize(
    ("prompt", "aim"),
    [
        ("Which is best? Give a table, in a thorough report of about 3,000 words.", 3000),
        ("Write a 1500-word summary of X.", 1500),
        ("What is X? (500 words)", 500),
        ("In 200 words, what is X?", 200),
        ("What is X in about 300 words?", 300),
        ("Compare X and Y.\nLength: 2k words", 2000),
        ("Explain X in 800–1,000 words.", 900),
        ("Explain X in between 800 and 1000 words", 900),
        ("Summarise this 10,000-word contract in 400 words.", 400),
        ("Write a two-page memo on X.", 1000),
        ("Was ist X? Schreibe einen Bericht mit ca. 2.000 Wörtern.", 2000),
        ("Rédige un rapport d'environ 1 500 mots sur X.", 1500),
        ("Escribe un informe de unas 800 palabras.", 800),
        ("Напиши обзор на 600 слов.", 600),
        ("请写一份3000字左右的报告。", 1500),
        ("Xについて２０００文字程度でまとめてください。", 1000),
        ("X에 대해 1000자 내외로 써 주세요.", 500),
        ("How long does it take to read 3,000 words?", None),
        ("Is a 500-word essay enough for an application?", None),
        ("Explain the 1000 words that are most common in French.", None),
        ("Which models can handle documents of 10,000 words?", None),
        ("Compare typists who reach 120 words per minute.", None),
        ("Describe X and Y in 100 words each.", None),
        ("Our site has 30 pages. Explain how to speed it up.", None),
        ("Summarise the first 3 pages of the manual.", None),
        ("Our articles average 1,200 words and rank badly. Why?", None),
        ("常用的3000字有哪些？", None),
        ("常用漢字2136字で新聞は読めますか", None),
        ("Explain why models lose track of documents over 10,000 words.", None),
        ("Compare the cost of two translators for 15,000 words.", None),
        ("Give me the best way to learn 2,000 words in Spanish.", None),
        ("Explain X. Start with a 100-word summary.", None),
        ("Write about 1,000 words of analysis on X.", 1000),
        ("Write a 2,000-word report. Keep the summary under 100 words.", 2000),
        ("Write a 3,000-word report, with an executive summary of 150 words.", 3000),
        ("请写一份3000字的报告，摘要不超过200字", 1500),
        ("What is X? About 1,200 words.", 1200),
        ("What is X? The report should be around 2000 words long.", 2000),
        ("Give us a runbook of about 1,500 words.", 1500),
        ("Write a detailed market study of roughly 2,500 words.", 2500),
    ],
)
def test_a_length_is_read_from_the_prompt_only_where_it_is_the_reports(prompt, aim):
    wanted = asked_length.wanted(None, prompt)
    assert (wanted and wanted.aim) == aim
    assert asked_length.wanted(77, prompt).aim == 77


@pytest.mark.parametrize(
    ("prompt", "holding"),
    [
        ("Explain X in under 500 words.", [100, 480]),
        ("Explain X. No more than 500 words.", [100, 480]),
        ("Explain X, 500 words max.", [100, 480]),
        ("Xを1000字以内で説明して。", [100, 480]),
        ("Write at least 500 words on X.", [520, 900]),
        ("Write no fewer than 500 words on X.", [520, 900]),
        ("Write about 500 words on X.", [480, 520]),
    ],
)
def test_a_bound_is_not_taken_for_a_target(prompt, holding):
    assert list(filter(asked_length.wanted(None, prompt).holds, [100, 480, 520, 900])) == holding
