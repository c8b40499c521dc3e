"""Take a model's private markup out of its text: its thoughts, and the tokens of its chat template.

A report may be about such markup. So a tag counts only where a model would use it, and never in code or
where it stands in a sentence like a word.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from research_core.prose.scripts import is_unspaced
from research_core.prose.sentences import STOPS

_NAMES = r"(?:\w{1,10}:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad)"
_OPENS = (
    rf"<{_NAMES}>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>|<\|channel>(?:thought)?"
    r"|<unused94>(?:thought)?|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>"
    r"|\Aanalysis(?=(?-i:[A-Z]))|\AHere (?:is my thought process|are my reasoning steps):"
)
_CLOSES = (
    rf"</{_NAMES}>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>|<unused95>"
    r"|<\|channel\|>final<\|message\|>|assistantfinal|^Here is my response:|\[BEGIN FINAL RESPONSE\]"
    r"|<\|end\|>(?=<\|start\|>assistant(?!<\|channel\|>(?:final|analysis)))"
)
_THOUGHT_TAG = re.compile(rf"(?P<opens>{_OPENS})|{_CLOSES}", re.IGNORECASE | re.MULTILINE)
_TOKEN = (
    r"<[|｜][\w▁\"]{1,30}[|｜]>|</?s>|<(?:bos|eos|(?:start|end)_of_turn|turn\||\|turn)>|<seed:[be]os>"
    r"|</?(?:answer|final|final_answer|response|output|report)>|\[END FINAL RESPONSE\]"
)
_LEADING_TOKENS = re.compile(rf"\A\s*(?:(?:{_TOKEN})(?:(?:assistant|model)(?=[\n<]))?(?! [a-z])\s*)+")
_TRAILING_TOKEN = re.compile(rf"(?:{_TOKEN})\Z")
# A server that misses the end of the turn lets the model write the next one too.
_NEXT_TURN = re.compile(r"(?:<\|(?:im_end|eot_id|end)\|>|<end_of_turn>)\s*<(?:\|(?:im_)?start|start_of_turn)")
_OWN_CITATION = re.compile(
    r" ?(?:\ue200[^\ue201\n]{0,200}\ue201|:contentReference\[oaicite:\d+\]\{index=\d+\})"
)
_CODE = re.compile(
    r"^ {0,8}(?P<fence>```|~~~)(?:.*\n)+? {0,8}(?P=fence)|(?<!`)(?P<ticks>`{1,2})(?!`).{1,500}?(?P=ticks)",
    re.MULTILINE,
)
_HEADING = re.compile(r"\s*(#{1,6}) ")
_TITLE = re.compile(r"^#{1,2} ", re.MULTILINE)


def without_markup(text: str, *, cut_off: bool = False) -> str:
    text = _without_thoughts(text, cut_off=cut_off)
    if turn := next((found for found in outside_code(_NEXT_TURN, text) if not is_mention(found)), None):
        text = text[: turn.start()]
    text = _LEADING_TOKENS.sub("", _OWN_CITATION.sub("", text))
    end = len(text.rstrip())
    while (token := _TRAILING_TOKEN.search(text, max(end - 40, 0), end)) and not is_mention(token):
        text = text[: token.start()].rstrip()
        end = len(text)
    return text


def outside_code(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    code: list[int] | None = None
    for found in pattern.finditer(text):
        code = code if code is not None else [at for span in _CODE.finditer(text) for at in span.span()]
        if bisect_right(code, found.start()) % 2 == 0:
            yield found


def is_mention(tag: re.Match[str]) -> bool:
    """Whether a tag stands in a sentence, as in "models write <think> first"."""
    text = tag.string
    before = text[max(tag.start() - 20, 0) : tag.start()].rpartition("\n")[2]
    after = text[tag.end() : tag.end() + 2]
    sentence_goes_on = re.match(r" [a-z(]|[,.;:)'\"’”、。，）」]", after) is not None
    if not before.strip() or before.rstrip(" ]")[-1:] in STOPS or before.rstrip().endswith("]"):
        return sentence_goes_on
    return before[-1] in " ('\"‘“*（「" or is_unspaced(before[-1])


def _without_thoughts(text: str, *, cut_off: bool) -> str:
    if leading := _THOUGHT_TAG.match(stripped := text.lstrip()):
        if not leading["opens"]:
            return _without_later_thoughts(stripped[leading.end() :])
        # Code is not looked for here: an odd backtick in a thought must not hide its end.
        ends = [tag for tag in _THOUGHT_TAG.finditer(stripped, leading.end()) if not tag["opens"]]
        if end := next((tag for tag in ends if not _is_quoted(tag)), None):
            return _without_later_thoughts(stripped[end.end() :])
        if not is_mention(leading):
            # A model that ends its reply without closing the thought began the answer at its title.
            title = None if cut_off else _TITLE.search(stripped)
            return stripped[title.start() :] if title else ""
    first = next(outside_code(_THOUGHT_TAG, text), None)
    for tag in outside_code(_THOUGHT_TAG, text) if first else ():
        if tag["opens"] and not is_mention(tag):
            break
        if not tag["opens"] and _ends_an_unopened_thought(tag):
            return _without_later_thoughts(text[tag.end() :])
    return _without_later_thoughts(text)


def _is_quoted(end: re.Match[str]) -> bool:
    """Within a thought, only a tag that has a sentence on both sides is a mention."""
    before, after = end.string[end.start() - 1], end.string[end.end() : end.end() + 2]
    return before in " `'\"(" and re.match(r" [a-z]|[`,.;)'\"]", after) is not None


def _ends_an_unopened_thought(end: re.Match[str]) -> bool:
    """A chat template may open the thought itself, so that only its end is in the reply."""
    before, after = _HEADING.match(end.string), _HEADING.match(end.string, end.end())
    if after and len(after[1]) == 1:
        return True
    is_within_a_report = before is not None and (after is None or len(after[1]) > len(before[1]))
    return not is_within_a_report and not is_mention(end)


def _without_later_thoughts(text: str) -> str:
    kept, done, opened = [], 0, None
    for tag in outside_code(_THOUGHT_TAG, text):
        if tag["opens"] and opened is None and not is_mention(tag):
            opened = tag.start()
        elif not tag["opens"] and opened is not None:
            if not _is_quoted(tag):
                kept.append(text[done:opened])
                done = tag.end()
            opened = None
    return "".join([*kept, text[done:]])
