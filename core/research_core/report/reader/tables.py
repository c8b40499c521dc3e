"""Keep the whole of a draft's table row that has more cells than its header. Markdown drops the rest."""

import re

from markdown_it.rules_core import StateCore

# Models forget to escape the pipes in code and math.
_PIECE = re.compile(r"`[^`]{1,200}`|\$(?![\s\d])[^$]{1,200}(?<!\s)\$|\\.|.")
_PIPE = re.compile(r"(?<!\\)\|")


def keep_long_rows(state: StateCore) -> None:
    if not state.env["is_draft"]:
        return
    lines, tokens = state.src.split("\n"), state.tokens
    start, in_body = 0, False
    for at, token in enumerate(tokens):
        if token.tag == "tbody":
            in_body = token.nesting > 0
        elif token.type == "tr_open":
            start = at
        elif token.type == "tr_close" and in_body and (span := tokens[start].map):
            cells = [cell for cell in tokens[start:at] if cell.type == "inline"]
            row = lines[span[0]].lstrip(" \t>").rstrip().removeprefix("|").removesuffix("|")
            if len(_PIPE.findall(row)) >= len(cells):
                for cell, text in zip(cells, _split(row, len(cells)), strict=True):
                    cell.content = text


def _split(row: str, count: int) -> list[str]:
    """Into `count` cells, of which the last takes what is left over."""
    cells: list[list[str]] = [[]]
    for piece in _PIECE.findall(row.rstrip("| ")):
        if piece == "|" and len(cells) < count:
            cells.append([])
        else:
            cells[-1].append(piece)
    return ["".join(cell).strip().replace("\\|", "|") for cell in cells] + [""] * (count - len(cells))
