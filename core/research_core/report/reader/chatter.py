"""Drop what a model says to its user around a report: the greeting before it and the sign-off after it.

A report may also open or close with a plain sentence of its own, so a sentence goes only if it is outside
the body, cites nothing, and speaks of the conversation.
"""

import re
from itertools import pairwise

from research_core.prose import sentences
from research_core.prose.scripts import length_in_words
from research_core.report.reader.line import Line, is_cited
from research_core.report.reader.markdown import Node


def _any_of(phrases: str) -> str:
    return "(?:" + re.sub(r"\n *", "", phrases).replace("'", "['’]") + ")"


_INTERJECTION = _any_of(r"""certainly|sure(?: thing)?|of course|absolutely|ok(?:ay)?|al(?:l )?right|got it|
    understood|no problem|(?:great|good|excellent|perfect)(?: question)?|happy to help|thanks?(?: you)?|
    (?:sehr )?gerne?|natürlich|klar|selbstverständlich|bien sûr|d'accord|claro(?: que sí)?|por supuesto|
    com certeza|certo|certamente|natuurlijk|zeker|oczywiście|конечно|хорошо|
    好的|当然(?:可以)?|當然|没问题|はい|もちろん(?:です)?|(?:承知|了解)(?:いた)?しました|かしこまりました|
    네|물론(?:입니다|이죠)|بالتأكيد|بالطبع""")
_HANDING_OVER = _any_of(r"""here(?:'s| is| are| it is| you go)|below (?:is|are|you)|(?:the )?following is|
    please find|as (?:you )?requested|hier (?:ist|kommt|finden)|anbei|voici|voilà|aquí (?:est|tien)|
    a continuación|aqui est|segue|ecco|hier is|oto|вот|ниже|以下[是为為はがに]|下面是|这是|這是|こちら[がは]|
    다음은|아래는|إليك|فيما يلي""")
_REPORT = _any_of(r"""report|draft|write-?up|version|you asked|requested|bericht|rapport|informe|relatório|
    relazione|verslag|raport|отч[её]т|доклад|报告|報告|レポート|보고서|تقرير""")
_OWN_WORK = _any_of(r"""i(?:'ve| have)?(?: now)? (?:written|prepared|compiled|drafted|revised|corrected|
    updated|put together|completed|finished|gathered|enough|all the)|
    (?:i(?:'ll| will)|let me)(?: now)? (?:write|draft|compile|prepare|put together|provide|present|
    summari[sz]e)|i(?:'d be|'m| am) (?:happy|glad) to""")
_ONLY_INTERJECTION = re.compile(rf"\W*{_INTERJECTION}\W*", re.IGNORECASE)
_HANDS_OVER = re.compile(rf"(?:\W*|[^:：]{{0,80}}[,，、—–] ?){_HANDING_OVER}[^:：]*[:：]?", re.IGNORECASE)
_NAMES_THE_REPORT = re.compile(_REPORT, re.IGNORECASE)
_TELLS_OF_OWN_WORK = re.compile(rf"\b{_OWN_WORK}\b[^:：]*[:：]?\Z", re.IGNORECASE)
# Reasoning that a server passed on without its tags.
_THINKS_ALOUD = re.compile(
    rf"(?:{_INTERJECTION}\W+|hmm+\W+|so\W+|first\W+){{0,2}}(?:the user (?:wants|asks|is asking|asked|needs)"
    r"|(?:we|i) (?:need|have|must|should)(?: to)? (?:write|produce|answer|craft|draft)"
    r"|let(?:['’]s| me) (?:think|see|craft|draft|tackle)|(?:thinking|thought) process\W)",
    re.IGNORECASE,
)
_SIGN_OFF = _any_of(r"""\blet me know\b|\bhope (?:this|that|it)(?: \w+)? (?:helps|is (?:helpful|useful))|
    \b(?:would|do) you (?:like|want|need) me to\b|\Awant me to\b|\Ashall i\b|\bis there anything else\b|
    \Awould you like (?:a|an|more|any)\b|
    \Aif you\b.{0,150}\b(?:i can(?!')|i could|i'll|i'd be|just ask|tell me)\b|
    \b(?:feel free|don't hesitate|do not hesitate) to (?:ask|reach out|let me)|
    \A(?:i(?:'m| am|'d be) )?(?:happy|glad) to\b|\Ai can also\b|\Athanks? (?:you )?for (?:asking|reading)|
    lass(?:en sie)? (?:es )?mich wissen|sag(?:en sie)? (?:mir |gerne? |einfach )*bescheid|
    ich hoffe, (?:das|dies|der)|(?:möchte(?:n sie|st du), dass|soll) ich|
    n'hésite[zs]? pas à (?:me|demander)|j'espère que|(?:souhaitez|voulez)-vous que je|
    (?:dites|faites)-(?:le-)?moi|
    espero que (?:est|te|le|iss)|av[ií]s[ae]me|h[aá]z?(?:ga)?melo saber|dud?es? en (?:pregunt|decír|pedír)|
    ¿(?:quieres?|deseas?|[tl]e gustaría) que|(?:me avise|é só (?:pedir|avisar))|fammi sapere|spero che|
    laat het me weten|daj(?:cie)? znać|дайте (?:мне )?знать|надеюсь|если (?:хотите|нужно),? я|
    (?:请|請)(?:随时|隨時)?(?:告诉|告訴)我|
    (?:请|請)(?:随时|隨時)?告知|\A希望.{0,20}(?:帮助|幫助)|需要我(?![们們国國])|
    お知らせください|お申し付けください|お役に立て(?:れば|ると)|
    (?:알려|말씀해) ?주세요|도움이 되(?:었|셨)|(?:أخبرني|آمل أن)""")
_SIGNS_OFF = re.compile(_SIGN_OFF, re.IGNORECASE)
_QUOTES = re.compile(r"[\"“„«「]")
_MOST_WORDS = 60

Nodes = list[Node[Line]]


def without_greeting(nodes: Nodes) -> Nodes:
    title = next((at for at, node in enumerate(nodes) if node.kind == "heading"), None)
    if title and nodes[title].number == 1 and nodes[0].lines and _THINKS_ALOUD.match(nodes[0].lines[0].text):
        return nodes[title:]
    before_heading = title is not None and all(node.kind in ("paragraph", "rule") for node in nodes[:title])
    start = 0
    for node in nodes[:-1]:
        if node.kind != "rule" and not _is_greeting(node, before_heading=before_heading):
            break
        start += 1
    return nodes[start:]


def _is_greeting(node: Node[Line], *, before_heading: bool) -> bool:
    if node.kind != "paragraph" or is_cited(node) or length_in_words(node.lines[0].text) > _MOST_WORDS:
        return False
    texts = [text for _, text in _sentences(node.lines[0])]
    greets = any(map(_ONLY_INTERJECTION.fullmatch, texts))

    def is_talk(text: str) -> bool:
        if _ONLY_INTERJECTION.fullmatch(text) or _TELLS_OF_OWN_WORK.search(text):
            return True
        # "Here are the options:" may lead into a list of the report's own, but not into its title.
        if _HANDS_OVER.fullmatch(text):
            return bool(greets or before_heading or _NAMES_THE_REPORT.search(text))
        return before_heading and text.endswith((":", "：")) and (greets or len(texts) == 1)

    return all(map(is_talk, texts))


def without_sign_off(nodes: Nodes) -> Nodes:
    nodes = list(nodes)
    while len(nodes) > 1:
        last, above = nodes[-1], nodes[-2]
        if last.kind in ("bullets", "numbers") and not is_cited(last) and _offers_more(above):
            del nodes[-2:]
        elif last.kind == "rule" or (last.kind == "paragraph" and _sign_off_at(last.lines[0]) == 0):
            nodes.pop()
        else:
            break
    if nodes and nodes[-1].kind == "paragraph":
        line = nodes[-1].lines[0]
        line.truncate(_sign_off_at(line) or len(line.text))
    return nodes


def _offers_more(node: Node[Line]) -> bool:
    return node.kind == "paragraph" and node.lines[0].text.endswith(":") and _sign_off_at(node.lines[0]) == 0


def _sign_off_at(line: Line) -> int:
    """Where the sentences that sign off begin; the line's length if none does."""
    end, last_cite = len(line.text), max((cite.at for cite in line.cites), default=-1)
    for start, text in reversed(_sentences(line)):
        is_decoration = not any(map(str.isalnum, text))  # such as a closing emoji
        if last_cite > start or _QUOTES.search(text) or not (is_decoration or _SIGNS_OFF.search(text)):
            break
        end = end if is_decoration else start
    return end


def _sentences(line: Line) -> list[tuple[int, str]]:
    text = line.masked()
    edges = [0, *sentences.ends(text), len(text)]
    return [(start, piece) for start, end in pairwise(edges) if (piece := text[start:end].strip())]
