"""Tie tabs and folded sections to the controls that open them."""

import re

from research_runner.tools.extract.html.elements import Attributes, Element

_LONGEST_NAME = 100


class Tabs:
    """Remembers each tab's name, to repeat it above its panel, since a page lists all its tabs first."""

    def __init__(self) -> None:
        self._controlled: set[str] = set()
        self._names: dict[str, list[str]] = {}  # by the id of the tab, and by that of its panel
        self._tab: Element | None = None
        self._name: list[str] = []

    def opens(self, attributes: Attributes) -> bool:
        """Whether some control opens the element with these attributes."""
        return attributes.get("id") in self._controlled

    def enter(self, element: Element, attributes: Attributes) -> str:
        """The name of the element's tab, if it is a panel."""
        get = attributes.get
        if panel := get("aria-controls"):
            self._controlled.add(panel)
        if get("role") == "tab":
            self._tab, self._name = element, []
            self._names |= {key: self._name for key in (get("id"), panel) if key}
        elif get("role") == "tabpanel":
            name = self._names.get(get("id", "")) or self._names.get(get("aria-labelledby", ""), [])
            return " ".join("".join(name).split())[:_LONGEST_NAME]
        return ""

    def add(self, element: Element, text: str) -> None:
        if self._tab and self._tab.holds(element) and len(self._name) < 10:
            self._name.append(text[: 10 * _LONGEST_NAME])


def opens_a_panel(button: Attributes) -> bool:
    is_named = re.search(r"accordion|collaps|faq|\btab\b", button.get("class", "")) is not None
    return is_named or button.get("role") == "tab" or "aria-expanded" in button or "aria-controls" in button
