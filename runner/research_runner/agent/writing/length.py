"""How long the report should be, from `words` or from the prompt, and how long a text is."""

import re
from dataclasses import dataclass

from research_core.prose.scripts import fold, length_in_words
from research_runner.assignment import Assignment

# Together they are the 15% that is promised. The slack is for mending, and for other ways to count.
_TOLERANCE, _SLACK = 0.1, 0.05
_FEWEST, _MOST = 20, 20_000
_SPELLED = {"one": 1, "a single": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10}

# These match folded text, which is in lower case and has no accents.
_NUMBER = rf"\d{{1,3}}(?:[,. ']\d{{3}}){{1,3}}|\d{{1,2}}(?:\.\d)?k|\d{{1,6}}|\b(?:{'|'.join(_SPELLED)})"
_AMOUNT = re.compile(
    rf"(?<![\d.,])(?:(?P<low>{_NUMBER}) ?(?:[-–—~〜]|to|and|bis|a|y|et|到|至) ?)?"
    rf"(?P<number>{_NUMBER})(?P<plus>\+)?"
    r"(?P<joint>[- ]?)(?:(?P<pages>pages?|pager|seiten?|paginas?|pagine)\b|(?P<characters>文字|个?字|자)"
    r"|(?:words?|wortern?|worten?|mots|palabras|palavras|parole|woorden|ord|słow|слов\w?|kelime\w*|كلمة)\b"
    r"|単語|語|[个個]?[词詞]|단어)"
)
_AT_MOST = re.compile(
    r"\b(?:under|below|within|up to|at most|(?:less|fewer) than|not? (?:more|longer) than"
    r"|not exceed|max(?:imum|imal)?"
    r"|hochstens|bis zu|moins de|au plus|menos de|maximo|massimo|не более|до)\W{0,2}(?:of )?$|不超过$|最多$"
)
_AT_MOST_AFTER = re.compile(r" ?(?:or (?:less|fewer)|max(?:imum)?\b|at most|tops|以内|以下|이내)")
_AT_LEAST = re.compile(
    r"\b(?:at least|over|(?<!no )(?<!not )more than|no (?:less|fewer) than|min(?:imum)?"
    r"|mindestens|au moins|al menos|almeno"
    r"|pelo menos|не менее)\W{0,2}(?:of )?$|不少于$|至少$"
)
_AT_LEAST_AFTER = re.compile(r" ?(?:or more|min(?:imum)?\b|at least|以上|이상)")
_ROUGHLY = r"(?:(?:about|around|roughly|approx\w*\.?|some|under|at most|at least|(?:no )?\w+ than|~) ?)?"
_OUTPUT = (
    r"(?:report|summary|answer|brief\w*|memo|overview|essay|analysis|explanation|guide|article|comparison"
    r"|review|response|reply|write-?up|paper|primer|bericht|zusammenfassung|antwort|rapport|resume|reponse"
    r"|informe|resumen|respuesta|relatorio|resumo|resposta|rapporto|relazione|verslag|отчет\w*|обзор\w*)"
)
_ASKS_FOR_TEXT = re.compile(
    rf"\b(?:write|give|keep|limit|aim|use|make|explain|describe|compare|summari[sz]e|tell|respond|length"
    rf"|schreib\w*|fasse\w*|erklar\w*|antworte\w*|ecri\w+|redig\w+|expli\w+|escrib\w+|escrev\w+|redact\w+"
    rf"|scriv\w+|schrijf|напиши\w*|{_OUTPUT})\b"
)
_IS_A_QUESTION = re.compile(
    r"\s*(?:how|what|why|which|when|who|is|are|do|does|should|(?:can|will) (?!you))\b"
)
_IS_THE_SUBJECT = re.compile(
    r"\b(?:th(?:e|is|at|ese|ose)|my|our|its|their|first|last|top|every|has|with only) $"
)
_IS_FOR_A_PART = re.compile(
    r" ?(?:each|apiece|per\b|for each|on each|a (?:day|minute|page)|of\b|from\b|pro\b|par\b|por\b)"
)
_UNSPACED_CUE = re.compile(
    "以[内下上]|程度|左右|前後|ほど|くらい|[的の](?:报告|報告|レポート|总结|要約)|で|정도|내외|이[내상]|로"
)


@dataclass(frozen=True)
class Length:
    aim: int
    least: float
    most: float

    def holds(self, words: int, *, slack: bool = False) -> bool:
        margin = self.aim * _SLACK * slack
        return self.least - margin <= words <= self.most + margin


def count(markdown: str) -> int:
    """As a word processor would: citations count, and the bars of a table do not."""
    return length_in_words(" ".join(it for it in markdown.split() if any(map(str.isalnum, it))))


def of(task: Assignment) -> Length | None:
    return wanted(task.brief.words, task.prompt, task.plan_edit.guidance)


def wanted(words: int | None, *texts: str) -> Length | None:
    """`words`, or else the last length that the texts ask for."""
    if words:
        return _about(words)
    lines = (" ".join(fold(line).split()) for text in texts for line in text.splitlines())
    sentences = (
        it for line in lines for it in re.split(r"(?<=[.?!])(?<!ca\.)(?<!approx\.)(?<!max\.) |[。]", line)
    )
    found = [_asked(match, sentence) for sentence in sentences for match in _AMOUNT.finditer(sentence)]
    return next(filter(None, reversed(found)), None)


def _about(words: int) -> Length:
    return Length(words, words * (1 - _TOLERANCE), words * (1 + _TOLERANCE))


def _asked(match: re.Match[str], sentence: str) -> Length | None:
    before, after = sentence[max(match.start() - 200, 0) : match.start()], sentence[match.end() :][:200]
    unit = 500 if match["pages"] else 0.5 if match["characters"] else 1
    words = int(_value(match["number"]) * unit)
    if not _FEWEST <= words <= _MOST or not _is_the_reports(match, sentence, before, after):
        return None
    if match["low"] and words // 5 <= (least := int(_value(match["low"]) * unit)) < words:
        return Length((least + words) // 2, least, words)
    if match["plus"] or _AT_LEAST.search(before) or _AT_LEAST_AFTER.match(after):
        return Length(int(words * 1.1), words, float("inf"))
    if _AT_MOST.search(before) or _AT_MOST_AFTER.match(after):
        return Length(int(words * 0.9), 0, words)
    return _about(words)


def _is_the_reports(match: re.Match[str], sentence: str, before: str, after: str) -> bool:
    """A question may also be about a length, as in "How long does it take to read 3,000 words?"."""
    if not match[0][-1].isascii() and _UNSPACED_CUE.match(after.lstrip()):
        return True
    if match["characters"]:
        return before.endswith(("约", "約", "用", "写", "不超过", "最多", "不少于", "至少"))
    if _IS_THE_SUBJECT.search(before) or _IS_FOR_A_PART.match(after):
        return False
    clause = re.split("[,;:(—、]", before)[-1] + re.split("[,;:)—、]", after)[0]
    stands_alone = len(clause.split()) <= 4 and not _IS_A_QUESTION.match(clause)
    ends_a_request = re.search(rf"\bin {_ROUGHLY}$", before) and not after.strip(" .?!")
    is_a_request = _ASKS_FOR_TEXT.search(before + after) and not _IS_A_QUESTION.match(sentence)
    if match["joint"] == "-":
        return bool(is_a_request and re.match(rf" (?:\w+ ){{0,2}}{_OUTPUT}", after))
    if match["pages"]:  # as often as not, pages are what is to be read
        return bool(re.search(rf"\b(?:in|to|{_OUTPUT} of|length:?) {_ROUGHLY}$", before) and is_a_request)
    return bool(stands_alone or ends_a_request or is_a_request)


def _value(number: str) -> float:
    if number.endswith("k"):
        return float(number[:-1]) * 1000
    return _SPELLED.get(number) or int(re.sub(r"\D", "", number))
