"""What the characters of symbol fonts stand for. A tick in Wingdings is stored as the letter ü."""

_GREEK = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyzDFGLPQSWXY£³±´¸¹»¥®¬·°Öå¶-",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΔΦΓΛΠΘΣΩΞΨ≤≥±×÷≠≈∞→←•°√∑∂−",
        strict=True,
    )
)
_FONTS = {
    "wingdings2": dict(zip("OPQRST£", "✗✓☒☑☒☒☐", strict=True)),
    "wingdings3": dict(zip("pq", "▲▼", strict=True)),
    "wingdings": dict(zip("üûþýxo¨qrln§ØvàèßáâéêJL", "✓✗☑☒☒☐☐☐☐●■▪➢❖→→←↑↓↑↓☺☹", strict=True)),
    "webdings": dict(zip("ar", "✓✗", strict=True)),
    "dingbats": dict(zip("345678lnoq", "✓✔✕✖✗✘●■❏❑", strict=True)),
}
# Word and its PDFs move a symbol font's codes up into this block of private characters.
_PRIVATE = 0xF000


def from_symbol_font(text: str, font: str) -> str:
    """Text in any other font is returned as it is."""
    name = font.lower().replace(" ", "").replace("-", "").rpartition("+")[2]
    if name in ("symbol", "symbolmt", "opensymbol"):
        return "".join(_GREEK.get(_low(it), _low(it)) if it != _low(it) else it for it in text)
    for family, table in _FONTS.items():
        if family in name:
            return "".join(table.get(_low(it), "•" if it != _low(it) else it) for it in text)
    return text


def _low(character: str) -> str:
    return (
        chr(ord(character) - _PRIVATE) if _PRIVATE + 0x20 <= ord(character) <= _PRIVATE + 0xFF else character
    )
