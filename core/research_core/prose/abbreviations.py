"""Tell the stop of an abbreviation or a name from the end of a sentence.

Many are both: "the U.S. Navy", and "in the U.S. The rest". The next word then decides. In doubt the
sentence goes on, since a claim that has lost its subject cannot be checked.

Sentence splitters such as pySBD must be told the language, and a report may mix several.
"""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEVER_LAST = _words("""Mr Mrs Ms Mx Dr Drs Prof Messrs Mme Mlle Sra Hr vs Vs v cf Cf e.g E.g i.e I.e viz
    approx Approx ca Ca bzw vgl Vgl ggf z z.B d.h incl excl""")
_SOMETIMES_LAST = _words("""al Gen Gov Sen Rep Pres Hon Col Capt Maj Adm Brig Rev Insp Supt Ste Inc Co Corp
    Cie Pty Pte Bros Dept dept Univ Inst Assn Assoc Intl Natl Ave Esq Fig fig Calif Fla ltd inc corp""")
_BEFORE_NUMBERS = _words("""no nos nr p pp vol vols ch chap sec sect art para pt est eq eqn figs tab ver
    rev op ref reg ext tel rs c jan feb mar apr jun jul aug sep sept oct nov dec""")
_EXCLAIMED_NAMES = _words("Yahoo Jeopardy Yum Wham Panic Joomla Kahoot Mia Ahoy Airplane Oh E osu")
_STARTERS = _words("""The A An This That These Those It Its He She They We You I His Her Their Our Your My
    There Here In On At By For From With Without To Of As If When While Where Why How What Which Who After
    Before Since Until Because Although Though Despite Unlike During Under Over About Between Among But And
    Or So Yet Also However Instead Meanwhile Moreover Thus Therefore Then Now Today Later Still Only Each
    Every Both All Some Most Many Few Other Others Another Such Not No Neither Overall According Do Does Is
    Are Let Please Der Die Das Ein Eine Es Er Sie Im Hier Les Il Elle Une Un Ce""")
# A capital after one of these is a label or a unit, and no one's initial.
_BEFORE_A_LETTER = re.compile(
    r"(?:\b(?:vitamin|plan|type|phase|appendix|annex|option|series|class|grade|hepatitis|war|model|table|"
    r"figure|group|tier|part|level|written in) |(?<!\d{4})(?<=\d) ?|[°-])\Z",
    re.IGNORECASE,
)
_LAST_WORD = re.compile(r"(?<![^\W\d_])[^\W\d_][\w.]{0,11}\Z")
_NEXT_WORD = re.compile(r"\s{0,20}[\"“(]?(\w{0,20})(\.?)")
_DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]")
_NO_VOWEL = re.compile(r"(?!Hz|Nm|Wh|[KMGT]b)[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{1,4}")  # St, Jr, Blvd
_STARTS_A_NAME = re.compile(r"\b(?:[Tt]he|by|of|on|with|from|and) (?:[A-Z]\w* )?\Z")
# "The VW ID." has no verb, so it is no sentence yet.
_ONLY_A_NAME = re.compile(r"(?:\A|[.!?:] |\n)(?:The |An? |[A-Z]\w+['’]s )(?:[A-Z]\w* ){0,2}\Z")
_MODEL_OF_A_CAR = re.compile(r"(?:(?<=VW )|(?<=Volkswagen ))ID\.|ID\. (?:Buzz|Polo)")
_ORDINAL = re.compile(
    r"(?<=\d)\. (?:Januar|Februar|März|April|Mai|Ju[nl]i|August|(?:Sept|Nov|Dez)ember|Oktober|Jahrh)"
)
_CONTEXT = 60


def is_inside_a_sentence(text: str, stop: int) -> bool:
    """Whether the "." or "!" at `stop`, which a space and no small letter follow, ends no sentence."""
    last = _LAST_WORD.search(text, max(0, stop - 12), stop)
    if last is None:
        return _ORDINAL.match(text, stop) is not None
    word, before = last[0], text[max(0, last.start() - _CONTEXT) : last.start()]
    following, its_stop = next(_NEXT_WORD.finditer(text, stop + 1)).groups()
    if text[stop] == "." and word in _NEVER_LAST:
        return True
    if following in _STARTERS and not (its_stop and len(following) == 1):
        return False
    if text[stop] == "!":
        return word in _EXCLAIMED_NAMES or (word[0].isupper() and bool(_STARTS_A_NAME.search(before)))
    if following[:1].isdigit() and word.lower() in _BEFORE_NUMBERS:
        return True
    if len(word) == 1:
        is_an_address = word in "NSEW" and before[-2:-1].isdigit()
        return word.isupper() and (is_an_address or not _BEFORE_A_LETTER.search(before))
    if word.isupper() and word.isalpha():
        is_a_car = _MODEL_OF_A_CAR.match(text, last.start()) is not None
        return is_a_car or (len(word) <= 3 and bool(_ONLY_A_NAME.search(before)))
    return word in _SOMETIMES_LAST or bool(_DOTTED.fullmatch(word) or _NO_VOWEL.fullmatch(word))
