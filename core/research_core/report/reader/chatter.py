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
    removed|rewr[io]tt?en?|updated|put together|completed|finished|gathered|enough|all the)|
    (?:i(?:'ll| will)|let me)(?: now)? (?:write|draft|compile|prepare|put together|provide|present|
    summari[sz]e)|i(?:'d be|'m| am) (?:happy|glad) to|i apologi[sz]e""")
_ONLY_INTERJECTION = re.compile(rf"\W*{_INTERJECTION}\W*", re.IGNORECASE)
_HANDS_OVER = re.compile(rf"(?:\W*|[^:：]{{0,80}}[,，、—–] ?){_HANDING_OVER}[^:：]*[:：]?", re.IGNORECASE)
_NAMES_THE_REPORT = re.compile(_REPORT, re.IGNORECASE)
_TELLS_OF_OWN_WORK = re.compile(
    rf"(?:\b{_OWN_WORK}\b|我(?:将|將|来|來|已).{{0,30}}(?:报告|報告))[^:：]*[:：]?\Z", re.IGNORECASE
)
# Reasoning that a server passed on without its tags.
_THINKS_ALOUD = re.compile(
    rf"(?:{_INTERJECTION}\W+|hmm+\W+|so\W+|first\W+){{0,2}}(?:thought\n"
    r"|the user (?:wants|asks|is asking|asked|needs) (?:a|an|me|us|to|for|about|how|wh\w+)\b"
    r"|(?:we|i) (?:need|have|must|should)(?: to)? (?:write|produce|answer|craft|draft)"
    r"|let(?:['’]s| me) (?:think|see|craft|draft|tackle)|(?:thinking|thought) process\W)",
    re.IGNORECASE,
)
# Each is in the first person or speaks to the asker, as advice such as "do ask a doctor" must stay.
_SIGN_OFF = _any_of(r"""\blet me know(?= if| wh| how| and| should|\W*\Z)|
    (?:\A|\bi )hope (?:this|that|it)(?: \w+)? (?:helps|is (?:helpful|useful))|
    \b(?:would|do) you (?:like|want|need) me to\b|\Awant me to\b|\Ashall i\b|\bis there anything else\b|
    \Awould you like (?:a|an|more|any)\b|
    \Aif (?:you|helpful|useful|needed|desired|it helps|that would)\b.{0,150}, (?:i can(?!')|i could|i'll|
    i'd be|just ask|tell me)\b|
    (?:\A|, |please )(?:feel free|don't hesitate|do not hesitate) to (?:ask|reach out)
    (?= if| me| with| any| for (?:more|any|further)|\W*\Z)|
    \A(?:i(?:'m| am|'d be) )?(?:happy|glad) to\b|\Ai can also\b|\Athanks? (?:you )?for (?:asking|reading)|
    \A\W?(?:note: )?i(?:'ve| have)? (?:removed|revised|corrected|rewritten)\b|\A\W?word count: ~?\d|
    lass(?:en sie)? (?:es )?mich wissen|sag(?:en sie)? (?:mir |gerne? |einfach )*bescheid|
    ich hoffe, (?:das|dies|der)|möchte(?:n sie|st du), dass ich|\Asoll ich\b.*\b(?:noch|ihnen|dir|bericht)|
    n'hésite[zs]? pas à (?:me |demander\W*\Z)|j'espère que|(?:souhaitez|voulez)-vous que je|
    (?:dites|faites)-(?:le-)?moi|
    espero que (?:est|te|le|iss)|av[ií]s[ae]me|h[aá]z?(?:ga)?melo saber|
    dud?es? en (?:preguntar|dec[ií]r|ped[ií]r)(?:me|\W*\Z)|
    ¿(?:quieres?|deseas?|[tl]e gustaría) que|(?:me avise|é só (?:pedir|avisar))|fammi sapere|spero che|
    laat het me weten|daj(?:cie)? znać|дайте (?:мне )?знать|надеюсь|если (?:хотите|нужно),? я|
    (?:请|請)(?:随时|隨時)?(?:告诉|告訴)我|(?:请|請)(?:随时|隨時)?告知我?\W*\Z|
    \A希望.{0,20}(?:[你您].{0,4}[帮幫]助|[帮幫][到助][你您]|有所[帮幫]助)|需要我(?![们們国國])|
    (?:お気軽に|(?<!に))お知らせください|お申し付けください|お役に立て(?:れば|ると)|
    (?:알려|말씀해) ?주세요|도움이 되[었셨](?:기를|길|으면)|(?:أخبرني|آمل أن)""")
_SIGNS_OFF = re.compile(_SIGN_OFF, re.IGNORECASE)
_QUOTES = re.compile(r"[\"“„«「]")
_MOST_WORDS = 60

Nodes = list[Node[Line]]


def without_greeting(nodes: Nodes) -> Nodes:
    first = next((at for at, node in enumerate(nodes) if node.kind == "heading"), 0)
    if first and nodes[0].lines and _THINKS_ALOUD.match(nodes[0].lines[0].text) and _is_title(nodes, first):
        return nodes[first:]
    before_heading = first > 0 and all(node.kind in ("paragraph", "rule") for node in nodes[:first])
    before_title = before_heading and _is_title(nodes, first)
    start = 0
    for node, following in pairwise(nodes):
        if not (
            node.kind == "rule"
            or (before_title and _announces_the_report(node))
            or _is_greeting(node, following, before_heading=before_heading)
        ):
            break
        start += 1
    return nodes[start:]


def _is_title(nodes: Nodes, at: int) -> bool:
    return nodes[at].number == 1 and not any(
        node.kind == "heading" and node.number == 1 for node in nodes[at + 1 :]
    )


def _short_sentences(node: Node[Line]) -> list[str]:
    is_short = node.kind == "paragraph" and length_in_words(node.lines[0].text) <= _MOST_WORDS
    return [text for _, text in _sentences(node.lines[0])] if is_short else []


def _announces_the_report(node: Node[Line]) -> bool:
    """A report has little to say above its own title, so one sign is enough there."""
    texts = _short_sentences(node)
    if any(map(_TELLS_OF_OWN_WORK.search, texts)):
        return True
    return not is_cited(node) and any(
        _HANDS_OVER.fullmatch(text) or _ONLY_INTERJECTION.fullmatch(text) or text.endswith((":", "："))
        for text in texts
    )


def _is_greeting(node: Node[Line], following: Node[Line], *, before_heading: bool) -> bool:
    texts = [] if is_cited(node) else _short_sentences(node)
    if all(map(_ONLY_INTERJECTION.fullmatch, texts)):
        # By itself, "Absolutely." may be the answer to the question.
        hands_over = any(map(_HANDS_OVER.fullmatch, _short_sentences(following)))
        return bool(texts) and (before_heading or hands_over or texts[0].endswith(("!", "！")))
    greets = any(map(_ONLY_INTERJECTION.fullmatch, texts))

    def is_talk(text: str) -> bool:
        if _ONLY_INTERJECTION.fullmatch(text) or _TELLS_OF_OWN_WORK.search(text):
            return True
        # "Here are the options:" may lead into a list of the report's own, but not into a heading.
        if _HANDS_OVER.fullmatch(text):
            names_it = _NAMES_THE_REPORT.search(text) and following.kind in ("paragraph", "rule")
            return bool(greets or before_heading or names_it)
        return before_heading and greets and text.endswith((":", "："))

    return all(map(is_talk, texts))


def without_sign_off(nodes: Nodes) -> Nodes:
    nodes = list(nodes)
    while len(nodes) > 1:
        last, above = nodes[-1], nodes[-2]
        if last.kind in ("bullets", "numbers") and not is_cited(last) and _offers_more(above):
            del nodes[-2:]
        elif last.kind == "rule" or _is_a_sign_off(last):
            nodes.pop()
        else:
            break
    if nodes and nodes[-1].kind == "paragraph":
        line = nodes[-1].lines[0]
        line.truncate(_sign_off_at(line) or len(line.text))
    return nodes


def _is_a_sign_off(node: Node[Line]) -> bool:
    # A paragraph of citations alone has no text either, and backs the block above it.
    return node.kind == "paragraph" and not is_cited(node) and _sign_off_at(node.lines[0]) == 0


def _offers_more(node: Node[Line]) -> bool:
    return node.kind == "paragraph" and node.lines[0].text.endswith(":") and _sign_off_at(node.lines[0]) == 0


def _sign_off_at(line: Line) -> int:
    """Where the sentences that sign off begin; the line's length if none does."""
    end, last_cite = len(line.text), max((cite.at for cite in line.cites), default=-1)
    for start, text in reversed(_sentences(line)):
        is_decoration = not any(map(str.isalnum, text))  # such as a closing emoji
        sign_off = _SIGNS_OFF.search(text)
        is_own = sign_off and not _QUOTES.search(text, 0, sign_off.start() + 1)
        if last_cite > start or not (is_decoration or is_own):
            break
        end = end if is_decoration else start
    return end


def _sentences(line: Line) -> list[tuple[int, str]]:
    text = line.masked()
    edges = [0, *sentences.ends(text), len(text)]
    return [(start, piece) for start, end in pairwise(edges) if (piece := text[start:end].strip())]
