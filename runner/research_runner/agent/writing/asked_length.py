"""The length that a task asks for: its `words`, or what its prompt says, in the larger languages."""

import re

from research_core.prose.scripts import fold
from research_runner.agent.writing.length import Length
from research_runner.assignment import Assignment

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
_SENTENCE_END = re.compile(r"(?<=[.?!])(?<!ca\.)(?<!approx\.)(?<!max\.) |。")
_HEDGES = re.compile(
    r"(?:(?:\b(?:about|around|roughly|approx\w*\.?|some|exactly|just|only|between|under|below|over"
    r"|within|up to|at (?:most|least)|(?:not? )?\w+ than|(?:a )?m(?:ax|in)(?:imum|\.)?(?: of)?"
    r"|ca\.|etwa|ungefahr|rund|maximal|hochstens|mindestens|bis zu"
    r"|environ|au (?:plus|moins)|un[ao]s|circa|cerca de|около|примерно) |~ ?)){1,3}$"
)
_OUTPUT = (
    r"(?:report|summary|answer|brief\w*|memo|overview|essay|analysis|explanation|guide|article|comparison"
    r"|review|response|reply|write-?up|paper|primer|bericht|zusammenfassung|antwort|rapport|resume|reponse"
    r"|informe|resumen|respuesta|relatorio|resumo|resposta|rapporto|relazione|verslag|отчет\w*|обзор\w*)"
)
_WRITE = (
    r"(?:write|give(?: me| us)?|use|schreib\w*|ecri\w+|redig\w+|escrib\w+|escrev\w+|redact\w+|scriv\w+"
    r"|schrijf|напиши\w*)"
)
_ASKS_FOR_TEXT = re.compile(
    rf"\b(?:{_WRITE}|produce|prepare|keep|limit|aim|make|stay"
    rf"|explain|describe|compare|summari[sz]e|tell|respond|length"
    rf"|fasse\w*|erklar\w*|antworte\w*|expli\w+|{_OUTPUT})\b"
)
_LEADS_TO_A_LENGTH = re.compile(
    rf"\b(?:{_WRITE}|in|en|em|в|using|aim for|stay|length(?: of|:)?|(?:keep|make|limit) it(?: to)?|exceed"
    rf"|(?:write|give|produce|prepare)(?: me| us)? an? (?:[\w-]+ ){{1,4}}of"
    rf"|{_OUTPUT}(?: (?:\w+ ){{0,3}}?(?:of|to|be|with|mit|von|de|di|van|на)|,)?)(?: d'| )$"
)
_NAMES_A_PART = re.compile(
    r"\b(?:(?:start|begin|open|end)\w* with|each|executive summary|section|introduction|conclusion|abstract)"
    r"\b(?: \w+){0,4} $"
)
_IS_A_QUESTION = re.compile(
    r"\s*(?:how|what|why|which|when|who|is|are|do|does|should|(?:can|will) (?!you))\b"
)
_IS_THE_SUBJECT = re.compile(
    r"\b(?:th(?:e|is|at|ese|ose)|my|our|its|their|first|last|top|every|has|with only) $"
)
_IS_FOR_A_PART = re.compile(
    r" ?(?:each|apiece|per\b|for each|on each|a (?:day|minute|page)|pro\b|par\b|por\b)"
)
_UNSPACED_CUE = re.compile(
    fold(
        "以[内下上]|程度|左右|前後|ほど|くらい|[的の](?:报告|報告|レポート|总结|要約)|で|정도|내외|이[내상]|로"
    )
)
_UNSPACED_HEDGES = ("约", "約", "用", "写", "不超过", "最多", "不少于", "至少")
_UNSPACED_REQUEST = re.compile(
    fold("[書写述答]|まとめ|説明|[报報]告|レポート|要約|总结|介绍|解释|分析|써|작성|요약|설명")
)


def of(task: Assignment) -> Length | None:
    return wanted(task.brief.words, task.prompt, task.plan_edit.guidance)


def wanted(words: int | None, *texts: str) -> Length | None:
    """`words`, or else what the last of the texts that names a length asks for."""
    return Length.about(words) if words else next(filter(None, map(_asked_in, reversed(texts))), None)


def _asked_in(text: str) -> Length | None:
    """The largest length that a text asks for, since any smaller one is that of a part of the report."""
    lines = (" ".join(fold(line).split()) for line in text.splitlines())
    sentences = (it for line in lines for it in _SENTENCE_END.split(line))
    found = (_asked(match, sentence) for sentence in sentences for match in _AMOUNT.finditer(sentence))
    return max(filter(None, found), key=lambda it: it.aim, default=None)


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
    return Length.about(words)


def _is_the_reports(match: re.Match[str], sentence: str, before: str, after: str) -> bool:
    """Whether a length is the report's, unlike that in "How long does it take to read 3,000 words?"."""
    if match["characters"] or _UNSPACED_CUE.match(after.lstrip()):
        has_a_cue = _UNSPACED_CUE.match(after.lstrip()) or before.endswith(_UNSPACED_HEDGES)
        return bool(has_a_cue and _UNSPACED_REQUEST.search(before + after))
    if _IS_THE_SUBJECT.search(before) or _IS_FOR_A_PART.match(after) or _NAMES_A_PART.search(before):
        return False
    is_a_request = _ASKS_FOR_TEXT.search(before + after) and not _IS_A_QUESTION.match(sentence)
    if match["joint"] == "-":
        return bool(is_a_request and re.match(rf" (?:\w+ ){{0,2}}{_OUTPUT}", after))
    lead = _HEDGES.sub("", before)
    if match["pages"]:  # as often as not, pages are what is to be read
        return bool(
            is_a_request
            and not after.startswith(" of")
            and re.search(rf"\b(?:in|to|{_OUTPUT} of|length:?) $", lead)
        )
    is_set_off = (
        re.search(r"(?:^|[,;:(—]) ?(?:in )?$", lead) and len(re.split("[,;:)—]", after)[0].split()) <= 2
    )
    ends_a_request = re.search(r"\bin $", lead) and not after.strip(" .?!")
    return bool(is_set_off or ends_a_request or (is_a_request and _LEADS_TO_A_LENGTH.search(lead)))


def _value(number: str) -> float:
    if number.endswith("k"):
        return float(number[:-1]) * 1000
    return _SPELLED.get(number) or int(re.sub(r"\D", "", number))
