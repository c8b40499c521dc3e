"""Write blocks as Markdown. Nothing is escaped, so that `lock_timeout` can be found and quoted.

markdownify and html2text convert a whole tree, and know nothing of the blocks that were chosen.
"""

import re
from collections.abc import Sequence

from research_runner.tools.extract.html.marks import Marks
from research_runner.tools.extract.html.page import Block


def markdown(blocks: Sequence[Block]) -> str:
    marks = Marks(block.text for block in blocks if block.kind != "code")
    parts = []
    previous, sign = None, ""
    for block in blocks:
        text = marks.resolve_code(block.text) if block.kind == "code" else marks.resolve(block.text)
        if not text:
            continue
        if not text.strip("†‡,") and block.kind == "text":
            sign = f"{text} "  # a note's mark, set apart from its paragraph
            continue
        text, sign = block.marker + (sign if block.kind == "text" else "") + text, ""
        same_kind = previous is not None and previous.kind == block.kind
        same_table = same_kind and previous is not None and previous.element is block.element
        if block.kind == "code":
            fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
            text = f"{fence}\n{text}\n{fence}"
        elif block.kind == "row" and not same_table:
            text += "\n|" + "---|" * (block.text.count(" | ") + 1)
        tight = (block.kind == "item" and same_kind) or (block.kind == "row" and same_table)
        parts += ["\n" if tight else "\n\n", text]
        previous = block
    return "".join(parts[1:])
