"""Tell whether two texts are in different languages, by script and then by function words.

A detector such as py3langid would add NumPy and a model to both images and to the plugin.
"""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

_LISTS = {
    "en": """a about after all also although among an and any are as at be because been before being between
        both but by can could did do does during each for from had has have he her him his how however i if in
        into is it its itself may might more most must no not of on one only or other our over s shall she
        should since so some such than that the their them then there these they this those through to under
        until up upon was we were what when where whereas which while who whom whose why will with within
        would you your""",
    "de": """aber als am auch auf aus bei bis das dass dem den der des die diese durch ein eine einem einen
        einer es für haben hat im in ist kann mit nach nicht oder sich sie sind über um und vom von war werden
        wie wird wurde wurden zu zum zur""",
    "fr": """a à au aux avec ce ces cette d dans de des du elle en est et été il l la le les mais ne on ont ou
        par pas peut plus pour qu que qui sa se ses son sont sur un une""",
    "es": """a al como con de del el en entre es esta este fue ha han la las lo los más no o para pero por
        puede que se sin sobre son su sus tiene un una y""",
    "pt": """a à ao as com como da das de do dos e é em entre foi mais na não nas no nos o os ou para pela
        pelo pode por que são se seu sua tem um uma""",
    "it": """a al alla anche che come con da dal dei del della delle di e è gli ha i il in l la le lo nel
        nella non per più può si sono stato su un una""",
    "nl": """aan als bij dat de deze die door een en heeft het in is kan met naar niet of om ook op te tot uit
        van voor was werd worden wordt zijn""",
    "scandinavian": """af är at att av blev de den det en er et ett för for fra från har i ikke inte kan med
        och og om på som til till var""",
    "pl": "a być czy dla do i jak jest które który na nie o od oraz po przez są się to w z za ze że",
    "cs": "a byl byla do i jako je jsou k které který na nebo o od po pro s se to v ve z za ze že",
    "ro": "a al ale au care cu că de din este fost în la mai nu o pe pentru prin se sunt și un",
    "hu": "a az azt csak egy el és ez hogy is már meg mint nem szerint után vagy van volt",
    "fi": "ei että ja joka jotka kanssa kuin kun mukaan mutta myös oli on ovat se sekä tai tämä voi",
    "tr": "ancak bir bu çok da daha de en gibi için ile ise kadar olan olarak sonra ve veya",
    "id": "adalah akan atau dalam dan dapat dari dengan di ini itu juga ke oleh pada tidak untuk yang",
    "vi": "các cho có của đã để được không là một này những trong từ và vào với",
    "ru": "а был была было в для до за и из или к как который на не но о от по при с также что это",
    "uk": "а або був була було в від для до є з за і із на не по при та також у це що як який",
    "ar": "أن أو إلى التي الذي على عن في كان ما مع من هذا هذه",
    "fa": "از است این با برای به در را شد که می یک",
}
FUNCTION_WORDS = {language: frozenset(words.split()) for language, words in _LISTS.items()}

_WORD = re.compile(r"[^\W\d_]+")
_SCRIPT_OF = {"HIRAGANA": "KANA", "KATAKANA": "KANA", "KATAKANA-HIRAGANA": "KANA", "FULLWIDTH": "LATIN"}
_SAMPLES, _SAMPLE_LENGTH = 20, 500


@dataclass(frozen=True)
class Language:
    """The scripts and languages that a text may be in; empty where it gives no sign."""

    scripts: frozenset[str]
    names: frozenset[str]

    def differs_from(self, other: "Language") -> bool:
        pairs = ((self.scripts, other.scripts), (self.names, other.names))
        return any(ours and theirs and ours.isdisjoint(theirs) for ours, theirs in pairs)


def detect(text: str) -> Language:
    if len(text) > _SAMPLES * _SAMPLE_LENGTH:
        step = len(text) // _SAMPLES
        text = " ".join(text[at : at + _SAMPLE_LENGTH] for at in range(0, len(text), step))
    return Language(scripts_of(text), _names(text))


def scripts_of(text: str) -> frozenset[str]:
    counts: Counter[str] = Counter()
    for char, count in Counter(text).items():
        if char.isalpha():
            script = unicodedata.name(char, "?").split()[0]
            counts[_SCRIPT_OF.get(script, script)] += count
    if counts["KANA"] * 10 > counts["CJK"]:
        counts["KANA"] += counts.pop("CJK", 0)  # Japanese, which shares its characters with Chinese
    for dense in ("CJK", "KANA", "HANGUL"):
        counts[dense] *= 3
    # Names and code are Latin in every language, so a fair share of another script outweighs them.
    others = {script for script, count in counts.items() if count * 5 > counts.total()} - {"LATIN"}
    return frozenset(others or ({"LATIN"} if counts["LATIN"] else ()))


def _names(text: str) -> frozenset[str]:
    hits = function_words_in(text)
    best = max(hits.values(), default=0)
    return frozenset(name for name, count in hits.items() if count * 3 >= best * 2)


def function_words_in(text: str) -> Counter[str]:
    """By language, how many of its function words the text has. Empty if there are too few to tell."""
    # Capitals inside a sentence are names: "Los Angeles" is no sign of Spanish.
    found = _WORD.findall(text)
    counts = Counter(word.lower() for at, word in enumerate(found) if at == 0 or word.islower())
    seen = set(counts)
    hits = Counter({name: sum(counts[it] for it in words & seen) for name, words in FUNCTION_WORDS.items()})
    return hits if max(hits.values()) >= max(2, len(found) // 25) else Counter()
