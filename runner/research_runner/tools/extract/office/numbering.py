"""Work out the numbers of Word's lists and clauses, which neither the file nor python-docx gives."""

import re
from dataclasses import dataclass, replace

from research_runner.tools.extract.office.package import Element
from research_runner.tools.extract.office.word_xml import W, is_on, setting

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_LEVELS = 9


def numeral(number: int, form: str) -> str:
    text = str(number).zfill(2 if form == "decimalZero" else 1)
    if form.endswith("Letter") and 0 < number < 800:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif form.endswith("Roman") and 0 < number < 4000:
        text = ""
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    return "" if form == "none" else text.upper() if form.startswith("upper") else text


@dataclass(frozen=True)
class _Level:
    start: int = 1
    form: str = "decimal"
    pattern: str = ""
    """Such as `%1.%2`."""
    style: str | None = None
    is_legal: bool = False
    """Word's "legal" numbering: the levels above this one are shown in digits."""


class Numbering:
    def __init__(self, root: Element) -> None:
        self._lists: dict[str, tuple[str, dict[int, _Level]]] = {}
        self._restarts: dict[str, list[int]] = {}
        # Lists that share a definition go on counting from each other.
        self._counts: dict[str, dict[int, int]] = {}
        if root is None:
            return
        definitions = {it.get(f"{W}abstractNumId"): it for it in root.iterchildren(f"{W}abstractNum")}
        by_style = {name: key for key, it in definitions.items() if (name := setting(it, "styleLink"))}
        shared = {key: _levels(it) for key, it in definitions.items()}
        for entry in root.iterchildren(f"{W}num"):
            key = setting(entry, "abstractNumId")
            key = by_style.get(setting(definitions.get(key), "numStyleLink") or "", key)
            levels = dict(shared.get(key, {}))
            for override in entry.iterchildren(f"{W}lvlOverride"):
                levels |= _levels(override)
                at, start = int(override.get(f"{W}ilvl", 0)), setting(override, "startOverride")
                if start is not None and at in levels:
                    levels[at] = replace(levels[at], start=int(start))
                    self._restarts.setdefault(entry.get(f"{W}numId"), []).append(at)
            self._lists[entry.get(f"{W}numId")] = (str(key), levels)

    def next_label(self, name: str, depth: int | None, style: str | None) -> str:
        """What stands before the next paragraph of a list, indented and with a space after it."""
        key, levels = self._lists.get(name, ("", {}))
        if depth is None:
            depth = next((at for at, it in levels.items() if style and it.style == style), 0)
        if (level := levels.get(depth)) is None:
            return ""
        counts = self._counts.setdefault(key, {})
        for at in self._restarts.pop(name, ()):
            counts.pop(at, None)
        counts[depth] = counts.get(depth, level.start - 1) + 1
        for at in range(depth + 1, _LEVELS):
            counts.pop(at, None)
        if level.form == "bullet":
            return "  " * depth + "- "

        def number(match: re.Match[str]) -> str:
            at = int(match[1]) - 1
            shown = levels.get(at, _Level())
            return numeral(counts.setdefault(at, shown.start), "decimal" if level.is_legal else shown.form)

        label = re.sub(r"%([1-9])", number, level.pattern).strip()
        return f"{label} " if label else ""


def _levels(definition: Element) -> dict[int, _Level]:
    return {
        at: _Level(
            int(setting(it, "start") or 0),
            setting(it, "numFmt") or "decimal",
            (setting(it, "lvlText") or "")[:100],
            setting(it, "pStyle"),
            is_on(setting(it, "isLgl")),
        )
        for it in definition.iterchildren(f"{W}lvl")
        if 0 <= (at := int(it.get(f"{W}ilvl", 0))) < _LEVELS
    }
