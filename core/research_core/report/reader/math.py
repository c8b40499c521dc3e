"""Find the TeX in a draft, which must be published as written and not as escaped text.

mdit-py-plugins' rules take any text between the delimiters. These leave money and citations alone.
"""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from research_core.report.reader.markers import MARKER

_FORMULA = re.compile(
    r"\$\$(?P<display>(?:[^$\\]|\\.){1,2000})\$\$"
    r"|\\\((?P<round>(?:[^\\]|\\[^()]){1,1000})\\\)"
    r"|\\(?P<square>\[(?:[^\\]|\\[^\[\]]){1,2000})\\\]"
    r"|\\begin\{(?P<environment>(?:equation|align|gather|multline)\*?)\}.{1,2000}?\\end\{(?P=environment)\}"
    # Pandoc's rule, by which the dollars of "$5 and $6" are money.
    r"|\$(?![\s$])(?P<dollar>(?:[^$\\\n]|\\.){1,500})(?<!\s)\$(?!\d)",
    re.DOTALL,
)
_TEX_SIGN = re.compile(r"\\[a-zA-Z%,]|[\^_{]|^\[\s[^=]*=|^[a-zA-Z]\[\w+\]$")
# Math is published unescaped, so it may hold no citation, mark, address or code.
_FORBIDDEN = re.compile(r"\s\[\d{1,3}\]|[`⚠]|~~~|://|www\.|@[\w-]+\.\w|<[^\s<]*@", re.IGNORECASE)
_MOST_LINES = 40
_AS_WORDS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\A(?:\$\$?|\\[(\[])|(?:\$\$?|\\[)\]])\Z|\\[,!]", ""),
        (r"\{([,.])\}", r"\1"),
        (r"\\(?:text|math|operatorname)[a-z]{0,4}\{([^{}]*)\}", r"\1"),
        (r"\\(?:times|cdot)\b", "×"),
        (r"\\approx\b", "≈"),
        (r"\\([%$&#_ ])", r"\1"),
    )
]


def as_words(tex: str) -> str:
    """A formula for a claim's text, in which `7{,}000` must be the number that a page gives as 7,000."""
    for pattern, replacement in _AS_WORDS:
        tex = pattern.sub(replacement, tex)
    return tex.strip()


def _formula_at(text: str, start: int, end: int) -> str | None:
    match = _FORMULA.match(text, start, end)
    if match is None or _FORBIDDEN.search(match[0].replace("= [", "=[") if match["round"] else match[0]):
        return None
    # These two delimiters are also money and escaped brackets, so the content must look like TeX.
    ambiguous = match["dollar"] or match["square"]
    if ambiguous and (not _TEX_SIGN.search(ambiguous) or MARKER.fullmatch(f"{ambiguous}]")):
        return None
    return match[0]


def is_written_as_code(code: str) -> bool:
    """Whether a code span is a formula, as the writer of Markdown puts it."""
    return code.startswith(("\\(", "\\[")) and _formula_at(code, 0, len(code)) == code


def inline_rule(state: StateInline, silent: bool) -> bool:
    if not state.env["is_draft"] or not (formula := _formula_at(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("math", "", 0).content = formula
    state.pos += len(formula)
    return True


def block_rule(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A formula on lines of its own, where a line such as "+ c" would otherwise start a list."""
    opens = state.src.startswith(("$$", "\\[", "\\begin{"), state.bMarks[first] + state.tShift[first])
    if not opens or not state.env["is_draft"] or state.is_code_block(first):
        return False
    for last in range(first, min(end, first + _MOST_LINES)):
        if state.isEmpty(last):
            if len(state.getLines(first, first + 1, state.blkIndent, False).strip()) > 2:
                break  # only a delimiter on a line of its own is sure to open a formula
            continue
        text = re.sub(r"\n\s*\n", "\n", state.getLines(first, last + 1, state.blkIndent, False).strip())
        is_whole = _formula_at(text, 0, len(text)) == text
        if not is_whole and len(text) > 2 and text.endswith(("$$", "\\]")):
            break
        if is_whole:
            if not silent:
                state.push("math_block", "", 0).content = text
                state.line = last + 1
            return True
    return False
