"""Write an Office equation on one line: (a+b)/c, x², √(y).

The converters on PyPI write LaTeX, in which a report could not quote it.
"""

import re

from research_runner.tools.extract.office.package import Element, name_of
from research_runner.tools.extract.spans import script

M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"

_TERM = re.compile(r"[\d.,]+|\w")


def equation(element: Element) -> str:
    def part(name: str, separator: str = "") -> str:
        return separator.join(map(equation, element.iterchildren(M + name)))

    def setting(name: str, default: str) -> str:
        found = element.find(f"{M}{name_of(element)}Pr/{M}{name}")
        return default if found is None else str(found.get(f"{M}val", default))

    def scripts(base: str = "") -> str:
        return base + script(part("sub"), "lowered") + script(part("sup"), "raised", base)

    match name_of(element):
        case "t":
            return str(element.text or "")
        case "del" | "moveFrom":
            return ""
        case "f":
            return f"{_grouped(part('num'))}/{_grouped(part('den'))}"
        case "sSup" | "sSub" | "sSubSup":
            return scripts(part("e"))
        case "sPre":
            return scripts() + part("e")
        case "rad":
            return f"{script(part('deg'), 'raised')}√({part('e')})"
        case "nary":
            return f"{setting('chr', '∫')}{scripts()} {part('e')}"
        case "d":
            return setting("begChr", "(") + part("e", setting("sepChr", "|")) + setting("endChr", ")")
        case "func":
            return f"{part('fName')} {part('e')}"
        case "limLow" | "limUpp":
            return part("e") + script(part("lim"), "lowered" if name_of(element) == "limLow" else "raised")
        case "acc":
            return part("e") + setting("chr", "\u0302")
        case "m":
            return f"[{part('mr', '; ')}]"
        case "mr":
            return part("e", ", ")
        case "eqArr":
            return part("e", "; ")
        case "oMathPara":
            return part("oMath", "; ")
    text = ""
    for child in element:
        piece = equation(child)
        # One and a half is not 11/2.
        is_apart = text[-1:].isdigit() and piece[:1].isdecimal() and not _continues(child)
        text += f" {piece}" if is_apart else piece
    return text


def _continues(child: Element) -> bool:
    before = child.getprevious()
    return all(name_of(it) in ("r", "t", "ins") for it in (child, before) if it is not None)


def _grouped(text: str) -> str:
    return text if _TERM.fullmatch(text) else f"({text})"
