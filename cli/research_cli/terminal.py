"""Styled output. Text from pages and models is only ever text: never markup, a link or a control."""

import errno
from typing import TextIO

from rich.console import Console
from rich.text import Text

from research_cli.output import is_terminal
from research_core.text import clean, one_line

_WIDEST = 100

VERDICT_STYLES = {"supported": "green", "matched": "cyan", "unsupported": "bold red"}


class Terminal(Console):
    def __init__(self, stream: TextIO) -> None:
        styled = is_terminal(stream)
        super().__init__(
            file=stream,
            force_terminal=styled,
            soft_wrap=not styled,
            markup=False,
            emoji=False,
            highlight=False,
        )

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError(errno.EPIPE, "broken pipe")

    def print_markdown(self, markdown: str) -> None:
        from rich.markdown import Markdown

        from research_core.api.evidence import UNSUPPORTED_MARK

        # Without hyperlinks, a link shows where it leads.
        document = Markdown(clean(markdown), hyperlinks=False)
        for block in document.parsed:
            block.content = clean(block.content)
            if block.children:
                block.children = [token for token in block.children if token.markup != "autolink"]
            # Entities are decoded by now, so `&#13;` has become a control that `clean` had not seen.
            inline = list(block.children or [])
            for token in inline:
                token.content = clean(token.content)
                inline += token.children or []
        for line in self.render_lines(document, self.options.update_width(self.text_width), pad=False):
            text = Text.assemble(*((clean(piece.text), piece.style or "") for piece in line))
            text.highlight_words([UNSUPPORTED_MARK], VERDICT_STYLES["unsupported"])
            text.rstrip()
            self.print(text, soft_wrap=True)

    @property
    def text_width(self) -> int:
        return min(self.width, _WIDEST)


def line(text: str, style: str = "", *, limit: int = 2000) -> Text:
    return Text(one_line(text, limit), style)
