"""What a model sends when it is asked for the report, and how much of that is published."""

import pytest

from tests.support.model import Reply
from tests.support.scripts import GOOD, always, first

OTHER = "A value without units is taken as milliseconds [1]."
REPORT = f"# Idle sessions\n\n{GOOD}\n\n## Units\n\n{OTHER}"


def published(agent, text):
    always(agent.model, "write", Reply.message(text))
    return agent.succeeds().report.partition("\n\n## Sources")[0]


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize(
    "wrapping",
    [
        "<think>\nMaybe 9999 [2].\n</think>\n\n{}",
        "<|channel>thought\nMaybe 9999 [2].\n<channel|>{}<turn|>",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>{}<|return|>",
        "The template opened this thought.\n</think>\n{}<|im_end|>",
        "Certainly! Here is the report:\n\n---\n\n{}\n\n---\n\nLet me know if you need more!",
        "Gerne! Hier ist der Bericht:\n\n{}\n\nIch hoffe, das hilft.",
        "好的，以下是报告：\n\n{}\n\n如需更多信息，请告诉我。",
        "Okay, the user wants a report. I should cite [1].\n\n{}",
        "Below is a report on sessions. Every fact is cited.\n\n{}",
        "You're right, I apologize. I removed the claim about [2].\n\n{}\n\n(Word count: 512)",
        "好的，我将根据资料撰写报告。\n\n{}\n\n希望对您有帮助。",
        "thought\nIt is about sessions.\n\n{}\n\nNote: I removed one claim.",
        '{}\n\nIf helpful, I can add a table. Let me know if you want more under "Units".',
        "<think>Hm.</think>More musing.\n</think>\n{}\n\n</think>",
        "<analysis>Hm.</analysis>{}<|user|>\nThanks",
        "<|channel|>analysis<|message|>Hm.<|end|><|channel|>final <|constrain|>markdown<|message|>{}",
        "Sure!\n<report>\n{}\n</report>\nDone.",
        "```markdown\n{}\n```\n\nChanges:\n- one\n- two",
        "{}\n\n<think>\nDoes it say 9999 [2]?\n</think>",
        "{}\n\nWould you like me to:\n\n- add a table\n- go deeper",
    ],
)
def test_markup_thoughts_and_chatter_are_not_published(agent, stream, wrapping):
    agent.profile["model"]["stream"] = stream
    assert published(agent, wrapping.format(REPORT)) == REPORT


@pytest.mark.parametrize(
    "sentence",
    [
        "Some models write a <think> tag first.",
        "Some models end a thought with </think> before they answer.",
        "They put thoughts between <think> and </think> tags.",
        "Tags such as <think>, <|im_end|> and <tool_call> are private.",
        "<think> is the tag that opens a thought.",
        "A thought ends at </think>.",
        "模型先输出<think>标签，最后输出</think>标签。",
        "The format is <think>reasoning</think>answer.",
        "They use <think></think> blocks.",
        "Thoughts end. </think> Marks that, as [TOOL_CALLS] Marks a call.",
        "Qwen writes—<think>—first and—</think>—last.",
        "The token is\n</think>\nand nothing else.",
        "<think> открывает мысль.\n\n</think> закрывает её.",
        "It opens with:\n\n<think>\n\nIt ends with:\n\n</think>",
        "Turns are parted by:\n\n<|im_end|>\n<|im_start|>user",
    ],
)
@pytest.mark.parametrize(
    ("thought", "title"),
    [
        pytest.param("", "", id="untitled"),
        pytest.param("<think>Hm.</think>", "# Idle sessions\n\n", id="titled, after a thought"),
        pytest.param("", "# Idle sessions\n\n", id="titled", marks=pytest.mark.slow),
        pytest.param("<think>Hm.</think>", "", id="untitled, after a thought", marks=pytest.mark.slow),
    ],
)
def test_a_report_that_mentions_a_tag_loses_nothing(agent, thought, title, sentence):
    report = f"{title}{GOOD}\n\n{sentence}\n\n{OTHER}"
    assert published(agent, thought + report).replace("&lt;", "<").replace("\\", "") == report


@pytest.mark.parametrize(
    "report",
    [
        f"Here are the settings that matter:\n\n- {GOOD}",
        f"Here are the settings that the vendor's report names:\n\n- {GOOD}",
        f"Sessions end in two ways:\n\n## By a timeout\n\n{GOOD}",
        f"Absolutely.\n\n{GOOD}",
        f"{GOOD}\n\nThe maintainers hope this helps adoption.",
        f"{GOOD}\n\nDo not hesitate to reach out to your vendor.",
        f"{GOOD}\n\n希望这项设置能帮助小企业。",
        f"{GOOD}\n\n故障の際は管理者にお知らせください。",
        f"# Idle sessions\n\n{GOOD}\n\nIf you run a pooler, test this first.",
        f"# Idle sessions\n\n{GOOD}\n\nI cannot tell from these sources what the best value is.",
        f"# Idle sessions\n\n{GOOD}\n\n```\n<think>\nan example\n</think>\n```\n\n{OTHER}",
        f"# Idle sessions\n\n{GOOD}\n\n$5 or $6, and \\( a_1 * b_1 * c < d \\).\n\n$$x_{{1}} * y_{{1}}$$",
    ],
)
def test_a_reports_own_words_are_kept(agent, report):
    assert published(agent, report) == report


@pytest.mark.parametrize(
    "declined",
    [
        "I'm sorry, but I can't help with that request.",
        "# Report\n\nAs an AI, I am unable to write about this topic.",
        "Es tut mir leid, dabei kann ich nicht helfen.",
        "抱歉，我无法回答这个问题。",
        "That falls outside what this assistant may discuss.",
    ],
)
def test_a_model_that_declines_has_written_no_report(agent, declined):
    always(agent.model, "write", Reply.message(declined))
    failed = agent.run()
    assert (failed.phase, failed.reason) == ("Failed", "ModelRefused")
    assert declined.split("\n")[-1] in failed.message


def test_a_model_that_declines_once_is_asked_again(agent):
    first(agent.model, "write", Reply.message("I can't help with that."), Reply.message(REPORT))
    assert agent.succeeds().report.startswith(REPORT)


@pytest.mark.parametrize(
    "loop",
    [
        f"{OTHER} " * 100,
        f"{OTHER}\n\nIt is so.\n\n" * 60,
        "".join(f"{n}. {OTHER}\n" for n in range(1, 80)),
        f"{OTHER} It is " + "very " * 500,
        f"{OTHER}\n\n| a |\n|" + "-" * 3000,
    ],
    ids=["sentence", "paragraphs", "numbered", "word", "character"],
)
def test_a_loop_is_not_asked_to_go_on_and_is_published_once_as_cut_off(agent, loop):
    always(agent.model, "write", Reply.message(f"{GOOD}\n\n{loop}", finish="length"))
    done = agent.run()
    assert (done.phase, done.reason, agent.model.kinds().count("write")) == ("Partial", "ReportTruncated", 2)
    assert done.report.count(OTHER) == 1
    assert len(done.report) < 600


def test_a_model_that_loops_once_gets_to_write_again(agent):
    first(agent.model, "write", Reply.message(f"{OTHER} " * 100, finish="length"), Reply.message(REPORT))
    assert agent.succeeds().report.startswith(REPORT)


def test_a_report_that_the_filter_stops_halfway_is_not_called_ready(agent):
    always(agent.model, "write", Reply.message(f"{GOOD} And", finish="content_filter"))
    done = agent.run()
    assert (done.phase, done.reason) == ("Partial", "ReportTruncated")
    assert "filter" in done.message


def test_a_report_whose_rest_the_filter_holds_back_is_published_as_far_as_it_came(agent):
    held_back = Reply.message(finish="content_filter")
    first(agent.model, "write", Reply.message(f"{GOOD} And", finish="length"), *[held_back] * 20)
    done = agent.run()
    assert (done.phase, done.reason) == ("Partial", "ReportTruncated")
    assert done.report.count(GOOD) == 1


@pytest.mark.parametrize("touchy", range(4))
def test_a_page_that_makes_the_filter_hold_back_the_report_is_the_only_one_left_out(agent, touchy):
    urls = [
        agent.web.add_page(f"/{n}", f"<title>Idle</title><p>PostgreSQL ends idle sessions in way {n}.</p>")
        for n in range(4)
    ]
    agent.spec["sources"] = {"urls": urls}

    def output_filter(call):
        is_a_trial = call.body["messages"][0]["role"] != "system"
        if call.kind == "write" and not is_a_trial and f"way {touchy}" in call.text:
            return Reply({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]})
        return None

    agent.model.before = output_filter
    done = agent.succeeds()
    assert "leaves out 1 page" in done.message
    assert f"left out {urls[touchy]}" in done.log


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("web_search<|channel|>commentary", '{"query": "idle sessions"}'),
        ("functions.web_search", '{"query": "idle sessions"}<|call|>'),
        ("web_search", '<think>Which words?</think>{"query": "idle sessions"}'),
        ("web_search", '{"query": "<|\\"|>idle sessions<|\\"|>"}'),
        ("web_search", '{"query": "idle sessions</parameter>\\n</function>\\n</tool_call>"}'),
        ("web_search", '{"query": "idle sessions\\n</arg_value><arg_key>count"}'),
        ("web_search", '{"query": "idle sessions<|im_end|>"}'),
    ],
)
def test_markup_in_a_tool_call_does_not_reach_the_tool(agent, name, arguments):
    call = {"id": "a", "type": "function", "function": {"name": name, "arguments": arguments}}
    first(agent.model, "research", Reply.message(tool_calls=[call]))
    agent.succeeds()
    assert agent.web.targets("search") == ["idle sessions"]


@pytest.mark.parametrize("query", ["idle <think> tag", "idle </function> tag", "idle token <|im_end|>"])
def test_a_search_for_a_tag_keeps_the_tag(agent, query):
    first(agent.model, "research", Reply.calls(("web_search", {"query": query})))
    assert f'searched "{query}"' in agent.succeeds().log
