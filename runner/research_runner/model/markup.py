"""Take a model's private markup out of its text: its thoughts, and the tokens of its chat template.

A report may be about such markup. So a tag counts only where a model would use it, and never in code or
where it stands in a sentence like a word.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from research_core.prose.scripts import is_unspaced
from research_core.prose.sentences import STOPS

_NAMES = r"(?:\w{1,10}:)?(?:think|thinking|thoughts?|reasoning|reflection|scratchpad|analysis)"
_OPENS = (
    rf"<{_NAMES}>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>|<\|channel>(?:thought)?"
    r"|<unused94>(?:thought)?|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>"
    r"|\Aanalysis(?=(?-i:[A-Z]))|\AHere (?:is my thought process|are my reasoning steps):"
)
_CLOSES = (
    rf"</{_NAMES}>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>|<unused95>"
    r"|<\|channel\|>final(?: ?<\|constrain\|>\w+)?<\|message\|>|assistantfinal"
    r"|^Here is my response:|\[BEGIN FINAL RESPONSE\]"
    r"|<\|end\|>(?=<\|start\|>assistant(?!<\|channel\|>(?:final|analysis)))"
)
_THOUGHT_TAG = re.compile(rf"(?P<opens>{_OPENS})|{_CLOSES}", re.IGNORECASE | re.MULTILINE)
# Open WebUI and proxies built for it fold the thought away. Other <details> are the report's own.
_FOLDED_THOUGHT = re.compile(r"\A\s*<details type=\"reasoning\"[^>]*>.*?</details>\s*", re.DOTALL)
_ANSWER = "answer|final|final_answer|response|output|report"
_TOKEN = (
    r"<[|｜][\w▁\"]{1,30}[|｜]>|</?s>|<(?:bos|eos|(?:start|end)_of_turn|turn\||\|turn)>|<seed:[be]os>"
    rf"|</?(?:{_ANSWER})>|\[END FINAL RESPONSE\]"
)
_LEADING_TOKENS = re.compile(rf"\A\s*(?:(?:{_TOKEN})(?:(?:assistant|model)(?=[\n<]))?(?! [a-z])\s*)+")
_TRAILING_TOKEN = re.compile(rf"(?:{_TOKEN}|</{_NAMES}>)\Z")
_WRAPPED = re.compile(
    rf"(?P<before>.{{0,300}}?)^<(?P<name>{_ANSWER})>$(?P<answer>.*)^</(?P=name)>$(?P<after>.{{0,300}})",
    re.DOTALL | re.MULTILINE,
)
# A server that misses the end of the turn lets the model write the next one too.
_NEXT_TURN = re.compile(
    r"(?:<\|(?:im_end|eot_id|end)\|>|<end_of_turn>)\s*<(?:\|(?:im_)?start|start_of_turn)"
    r"|(?<=\S)(?:<\|(?:user|endoftext|end_of_text)\|>|<｜(?:User|end▁of▁sentence)｜>)(?! )"
)
_OWN_CITATION = re.compile(
    r" ?(?:\ue200[^\ue201\n]{0,200}\ue201|:contentReference\[oaicite:\d+\]\{index=\d+\})"
)
_CODE = re.compile(
    r"^ {0,8}(?P<fence>```|~~~)(?:.*\n)+? {0,8}(?P=fence)|(?<!`)(?P<ticks>`{1,2})(?!`).{1,500}?(?P=ticks)",
    re.MULTILINE,
)
_HEADING = re.compile(r"\s*(#{1,6}) ")
_TITLE = re.compile(r"^#{1,2} ", re.MULTILINE)
_CITED_SENTENCE = re.compile(rf"\[\d+\][{STOPS}]|[{STOPS}] ?\[\d+\]")


def without_markup(text: str, *, cut_off: bool = False) -> str:
    text = _FOLDED_THOUGHT.sub("", text)
    text = _without_later_thoughts(_after_unopened_thought(_after_first_thought(text, cut_off=cut_off)))
    if turn := next(filter(_is_in_use, outside_code(_NEXT_TURN, text)), None):
        text = text[: turn.start()]
    if (wrapped := _WRAPPED.fullmatch(text)) and not re.search(
        r"[#`\[]|~~~", wrapped["before"] + wrapped["after"]
    ):
        text = wrapped["answer"].strip()
    text = _LEADING_TOKENS.sub("", _OWN_CITATION.sub("", text))
    end = len(text.rstrip())
    while (token := _TRAILING_TOKEN.search(text, max(end - 40, 0), end)) and _is_in_use(token):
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
    before, after = _line_before(tag), tag.string[tag.end() : tag.end() + 2]
    word_follows = after[:1] == " " and after[1:].isalpha()
    sentence_goes_on = (word_follows and not after.isupper()) or bool(
        re.match(r" \(|[,.;:)'\"’”、。，）」]", after)
    )
    if not before.strip():
        return sentence_goes_on
    if before.rstrip(" ]")[-1:] in STOPS or before.rstrip().endswith("]"):
        return sentence_goes_on or (word_follows and before.endswith(" "))
    return before[-1] in " ('\"‘“*（「|—–/" or is_unspaced(before[-1])


def _line_before(tag: re.Match[str]) -> str:
    return tag.string[max(tag.start() - 20, 0) : tag.start()].rpartition("\n")[2]


def _is_in_use(tag: re.Match[str]) -> bool:
    """Neither a mention nor an example, which is indented or follows a colon."""
    is_introduced = tag.string[max(tag.start() - 20, 0) : tag.start()].rstrip().endswith((":", "："))
    return not (is_mention(tag) or is_introduced or _line_before(tag).startswith(("    ", "\t")))


def _after_first_thought(text: str, *, cut_off: bool) -> str:
    opening = _THOUGHT_TAG.match(stripped := text.lstrip())
    if not opening or not opening["opens"]:
        return text
    # Code is not looked for here: an odd backtick in a thought must not hide its end.
    ends = (tag for tag in _THOUGHT_TAG.finditer(stripped, opening.end()) if not tag["opens"])
    if end := next((tag for tag in ends if not _is_quoted(tag)), None):
        return stripped[end.end() :]
    if is_mention(opening):
        return text
    # A model that ends its reply without closing the thought began the answer at its title.
    title = None if cut_off else _TITLE.search(stripped)
    return stripped[title.start() :] if title else ""


def _is_quoted(end: re.Match[str]) -> bool:
    """Within a thought, only a tag that has a sentence on both sides is a mention."""
    before, after = end.string[end.start() - 1], end.string[end.end() : end.end() + 2]
    return before in " `'\"(" and re.match(r" [a-z]|[`,.;)'\"]", after) is not None


def _after_unopened_thought(text: str) -> str:
    """A chat template may open the thought itself, so that only its end is in the reply."""
    heading, cited = _HEADING.match(text), _CITED_SENTENCE.search(text)
    opened = False
    for tag in outside_code(_THOUGHT_TAG, text):
        if tag["opens"]:
            if not is_mention(tag):
                break
            opened = True
            continue
        if following := _HEADING.match(text, tag.end()):
            starts_anew = not heading or len(following[1]) <= min(len(heading[1]), 1 if cited else 6)
            is_end = starts_anew and not (_line_before(tag).endswith(" ") and is_mention(tag))
        else:
            follows_a_report = heading or (cited and cited.start() < tag.start())
            is_end = not (follows_a_report or opened or is_mention(tag))
        if is_end:
            return text[tag.end() :]
        opened = False
    return text


def _without_later_thoughts(text: str) -> str:
    kept, done, opening = [], 0, None
    for tag in outside_code(_THOUGHT_TAG, text):
        if tag["opens"] and opening is None and _is_in_use(tag):
            opening = tag
        elif not tag["opens"] and opening is not None:
            thought = text[opening.end() : tag.start()]
            # Cited sentences go only if the tags leave no doubt, by standing on lines of their own.
            is_a_block = thought.startswith("\n") and thought.endswith("\n")
            if not _is_quoted(tag) and (is_a_block or not _CITED_SENTENCE.search(thought)):
                kept.append(text[done : opening.start()])
                done = tag.end()
            opening = None
    return "".join([*kept, text[done:]])
