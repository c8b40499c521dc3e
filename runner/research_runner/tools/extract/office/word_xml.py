"""The namespace of Word's markup, and how it writes a setting."""

from research_runner.tools.extract.office.package import Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def setting(element: Element, name: str) -> str | None:
    """The value of the named child, or None if there is no such child. A child without a value means "1"."""
    found = None if element is None else next(element.iterchildren(W + name), None)
    return None if found is None else str(found.get(f"{W}val", "1"))


def is_on(value: str | None) -> bool:
    return value in ("1", "true", "on")


def is_placeholder(element: Element) -> bool:
    """Whether it is a content control that nobody filled in, which says "Click here to enter text"."""
    return element.tag == f"{W}sdt" and is_on(setting(element.find(f"{W}sdtPr"), "showingPlcHdr"))
