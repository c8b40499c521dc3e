"""Write a formula on one line, as people type it: 10^5, 3/4, √(x+1)."""

import re

from research_runner.tools.extract.html.elements import Attributes, Element

_ATOM = re.compile(r"[-−+]?(?:\d[\d.,]*|[^\W\d_]+|.)|\([^()]*\)")
_INVISIBLE = str.maketrans({"\u2061": "", "\u2062": "", "\u2063": ",", "\u2064": " ", "\u200b": ""})
_SHORT_FRACTION = re.compile(r"(\\[dt]?frac) ?(\d) ?(\d)")
_STYLE = re.compile(r"\{\\(?:display|text)style (.*)\}", re.DOTALL)
_SCRIPTS = {"msub": "_", "munder": "_", "msup": "^", "mover": "^", "msubsup": "_^", "munderover": "_^"}
_TYPESET = re.compile(r"\bkatex\b(?! html)|\bmath ?jax\b|\bmath element")
_TOKENS = ("mi", "mn", "mo", "mtext", "ms")


def is_typeset(element: Element) -> bool:
    """Whether it wraps the output of KaTeX, MathJax or MediaWiki for one formula.

    On other elements, a class such as "mathjax" asks for a whole text to be searched for formulas.
    """
    if not element.names or element.tag == "mjx-container":
        return element.tag == "mjx-container"
    is_wrapper = element.tag == "span" or element.names.endswith("display")
    return is_wrapper and _TYPESET.search(element.names) is not None


def from_mathml(tag: str, attributes: Attributes, text: str, parts: list[str]) -> str:
    """The text of one MathML element. `text` is all the text inside it, and `parts` that of each child."""
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if tag in _TOKENS or not parts:
        return " " if tag == "mspace" else text.translate(_INVISIBLE)
    if signs := _SCRIPTS.get(tag):
        scripts = zip(signs, parts[1:], strict=False)
        return grouped(parts[0]) + "".join(sign + grouped(part) for sign, part in scripts if part)
    match tag, parts:
        case "mfrac", [above, below] if re.fullmatch(r"0[a-z]*", attributes.get("linethickness", "")):
            return f"{above} choose {below}"
        case "mfrac", [above, below]:
            return fraction(above, below)
        case "msqrt", _:
            return f"√({_row(parts)})"
        case "mroot", [base, degree]:
            return f"{grouped(base)}^(1/{grouped(degree)})"
        case "mfenced", _:
            return attributes.get("open", "(") + ", ".join(parts) + attributes.get("close", ")")
        case "mtable", _:
            return "; ".join(parts)
        case "mtr" | "mlabeledtr", _:
            return ", ".join(filter(None, parts))
        case "mmultiscripts", _:
            return " ".join(filter(None, parts))
    return _row(parts)


def from_tex(source: str) -> str:
    source = " ".join(source.split())
    if styled := _STYLE.fullmatch(source):
        source = styled[1]
    source = _SHORT_FRACTION.sub(r"\1{\2}{\3}", source.strip("$ "))
    return f"${source}$" if source else ""


def fraction(above: str, below: str) -> str:
    return f"{grouped(above)}/{grouped(below)}"


def grouped(text: str) -> str:
    text = text.strip()
    return text if not text or _ATOM.fullmatch(text) else f"({text})"


def _row(parts: list[str]) -> str:
    """Join a formula's parts. A space keeps 1 3/4 from reading 13/4, and x^2 y from reading x^2y."""
    row: list[str] = []
    for part in filter(None, parts):
        if row and row[-1][-1].isalnum() and part[0].isalnum():
            is_compound = any(sign in row[-1] or sign in part for sign in "^_/")
            is_word = any(len(side) > 1 and side.isalpha() for side in (row[-1], part))
            if is_compound or is_word or part[0].isdigit():
                row.append(" ")
        row.append(part)
    return "".join(row)
