"""Write exponents, indices, footnote marks and struck text.

What a raised 2 is depends on the text around it, and on whether the page has a note 2. So the parser leaves
placeholders, made of Unicode's noncharacters, and they are resolved once the whole page is known.

A footnote's mark becomes a sign such as †, at the note too. It has no letter or digit, so it is neither a
number that the page states nor in the way of a quotation, and it cannot be taken for a report's own [2].
"""

import re
from collections.abc import Iterable

from research_runner.tools.extract.html.formulas import grouped
from research_runner.tools.extract.spans import NOTE_SIGNS, SMALL_DIGITS

RAISED, LOWERED, NOTE, LINKED, END = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3", "\ufdd4"
STRUCK, UNSTRUCK = "\ufdd5", "\ufdd6"
CODE_BRACKET = "\ufdd7"  # the bracket of `argv[2]`
PLACEHOLDER = re.compile("[\ufdd0-\ufdd7]")

_NUMBERS = r"\d{1,3}[a-z]?(?: ?[-–,;] ?\d{1,3}){0,20}"
NOTE_LABEL = re.compile(rf"[\[(]?(?:(?i:note|nb|fn) ?|n )?(?:{_NUMBERS}|[a-z]|[ivx]{{2,4}})[\])]?,?")
_CONTENT = "([^\ufdd0-\ufdd4]*)"
_SCRIPT = re.compile(f"([{RAISED}{LOWERED}{NOTE}{LINKED}]){_CONTENT}{END}")
NOTE_MARK = re.compile(f"{NOTE}{_CONTENT}{END}")
# Editors cut one exponent into several elements.
_CUT_SCRIPT = re.compile(f"([{RAISED}{LOWERED}])[-−–+.\\d]{{1,9}}{END}(?:\\1[.\\d]{{1,9}}{END}){{1,9}}")
_ONE_LINK = f"[{NOTE}{LINKED}][^\ufdd0-\ufdd4]*{END}"
_BRACKETED = re.compile(rf"\[({_ONE_LINK}(?: ?[-–,;] ?{_ONE_LINK}){{0,20}})\]")
_RUN_OF_NOTES = re.compile(f" ?{NOTE}[^\ufdd0-\ufdd4]*{END}(?:[-–,; ]{{0,2}}{NOTE}[^\ufdd0-\ufdd4]*{END})*")
_TYPED = re.compile(rf"\[({_NUMBERS})\]")
_OPENS_A_NOTE = re.compile(rf"^(?:[{RAISED}{NOTE}]\[?(\w{{1,3}})[\])]?{END}|\[(\d{{1,3}})\] )", re.MULTILINE)
_SPACED_POWER = re.compile(f"(?<![\\d.,])10 (?={RAISED}[-−–]?\\d)")
_FRACTION = re.compile(f"{RAISED}(\\d+){END} ?[/⁄∕] ?{LOWERED}(\\d+){END}")
_STRUCK = re.compile(f"{STRUCK}([^{STRUCK}{UNSTRUCK}]*){UNSTRUCK}")
_READS_THE_SAME = re.compile(r"st|nd|rd|th|TM|SM|me|lle|[^\w+−–-]+|[ºª]")
_ORDINAL = re.compile("er|re|e|ème|nde?|o|a")
_PRICE = re.compile(r"[$€£¥₹] ?\d[\d,.]*\Z")
_UNIT_OR_FUNCTION = re.compile(r"(?i:met(?:er|re)s?|inch(?:es)?|miles?|feet|foot|yards?|sinh|cosh|tanh)\Z")
_ENDS_A_WORD = re.compile(r"""(?:[^\W\d_]{4}|[.,;:!?%"”’。，、]|[a-z]{4}\)|\b(?:19|20)\d\d|\d,\d{3})\Z""")
_ISOTOPE = re.compile(r"[A-Z][a-z]?\b(?! [a-z])|[B-HJ-Z]\b")
_CONTEXT = 16


def without_placeholders(text: str) -> str:
    return PLACEHOLDER.sub("", text.replace(CODE_BRACKET, "["))


class Marks:
    """Resolves the placeholders of one page, whose texts must come in order."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._notes = {note[1] or note[2] for text in texts for note in _OPENS_A_NOTE.finditer(text)}
        self._signs: dict[str, str] = {}

    def resolve(self, text: str) -> str:
        if "[" in text:
            text = _TYPED.sub(self._typed, text)
        if not PLACEHOLDER.search(text):
            return text
        # Two spaces stay only in a row's empty cells.
        return re.sub(r"(?<=[^|])  +|  +(?=[^|])", " ", self.resolve_code(text)).strip()

    def resolve_code(self, text: str) -> str:
        text = _STRUCK.sub(_struck, re.sub(f"{UNSTRUCK}( ?){STRUCK}", r"\1", text))
        text = _BRACKETED.sub(lambda links: links[1].replace(LINKED, NOTE), text)
        text = _CUT_SCRIPT.sub(lambda run: run[1] + PLACEHOLDER.sub("", run[0]) + END, text)
        text = _SPACED_POWER.sub("10", text)
        text = _SCRIPT.sub(self._script, _FRACTION.sub(r" \1/\2", text))
        return without_placeholders(_RUN_OF_NOTES.sub(self._signs_of, text))

    def _typed(self, mark: re.Match[str]) -> str:
        """Take a typed [2] for a note only where a citation would stand: it could be an index or a list."""
        before = mark.string[max(0, mark.start() - 3) : mark.start()]
        after = mark.string[mark.end() : mark.end() + 2]
        if before[-1:] in (RAISED, NOTE):
            return mark[0]
        follows_a_stop = re.search(r'(?:\w[.;”]|\w[.,][”"]|[a-z],)\Z', before)
        ends_a_clause = re.search(r"[a-z]{2} \Z", before) and re.match(r"[.,;](?!\S)", after)
        is_mark = follows_a_stop or (ends_a_clause and mark[1] != "0" and "," not in mark[1])
        is_mark = is_mark or re.split(r"\D", mark[1])[0] in self._notes
        return f"{NOTE}{mark[1]}{END}" if is_mark else mark[0]

    def _script(self, script: re.Match[str]) -> str:
        kind, content = script.groups()
        before = script.string[max(0, script.start() - _CONTEXT) : script.start()]
        after = script.string[script.end() : script.end() + _CONTEXT]
        note, is_numeric = f"{NOTE}{content}{END}", re.fullmatch(r"[\d+−–-]+", content)
        if kind == NOTE:
            return note
        if kind == LINKED:  # "see section 3" is a number, but not a link that clings to a word
            return note if before[-1:].strip(" ([§#-–\n") else content
        if kind == LOWERED:
            return content.translate(SMALL_DIGITS["lowered"]) if is_numeric else f"_{grouped(content)}"
        if re.fullmatch(r"[.,]?\d\d", content) and (_PRICE.search(before) or re.match(" ?[€$£]", after)):
            return content.lstrip(".,") if before.endswith((".", ",")) else f".{content.lstrip('.,')}"
        if _READS_THE_SAME.fullmatch(content) or (before[-1:].isdigit() and _is_ordinal(content, before)):
            return content
        if content.startswith("[") or self._is_note(content, before, after):
            return note
        if not before[-1:].isdigit() and is_numeric:
            return content.translate(SMALL_DIGITS["raised"])
        return f"^{grouped(content)}" + " " * after[:1].isalnum()

    def _is_note(self, content: str, before: str, after: str) -> bool:
        if not NOTE_LABEL.fullmatch(content):
            return False
        if not before[-1:].strip():
            return not _ISOTOPE.match(after)
        if before.endswith(END) and NOTE in before:
            return True
        if _ENDS_A_WORD.search(before):
            return not _UNIT_OR_FUNCTION.search(before)
        is_a_base = re.search(r"(?<![\d.,])(?:10|2)\Z|[^\W\d]\Z|\)\Z", before)
        return "," in content or (content in self._notes and not is_a_base)

    def _signs_of(self, run: re.Match[str]) -> str:
        labels = [label for mark in NOTE_MARK.findall(run[0]) for label in re.findall(r"\d+|\b[a-z]\b", mark)]
        for label in labels:
            # A page with more notes than there are signs cites its sources with them. Those are left out.
            if len(self._signs) < len(NOTE_SIGNS):
                self._signs.setdefault(label, NOTE_SIGNS[len(self._signs)])
        signs = ",".join(dict.fromkeys(self._signs[label] for label in labels if label in self._signs))
        return signs + " " * run.string[run.end() : run.end() + 1].isalnum()


def _is_ordinal(content: str, before: str) -> bool:
    return _ORDINAL.fullmatch(content) is not None and (content != "a" or not re.search(r"\d\d\Z", before))


def _struck(struck: re.Match[str]) -> str:
    text = struck[1].strip()
    if not text:
        return struck[1]
    before, after = _around(struck)
    # Three tildes would open a code fence.
    return f"{before}~~{' ' * text.startswith('~')}{text}~~{after}"


def _around(struck: re.Match[str]) -> tuple[str, str]:
    """The spaces that keep struck text from its neighbours."""
    text, start, end = struck.string, struck.start(), struck.end()
    is_open_before = struck[1][0].isspace() or text[max(0, start - 1) : start].isalnum()
    is_open_after = struck[1][-1].isspace() or text[end : end + 1] not in ".,;:!?)\n"
    return " " * is_open_before, " " * is_open_after
