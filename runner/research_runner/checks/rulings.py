"""Read the judge's reply, in JSON or as a plain list."""

import re
from dataclasses import dataclass
from typing import Any

from research_core.api.evidence import Basis
from research_core.text import one_line
from research_runner.model.json_repair import json_in, objects_in

_YES, _NO = ("true", "yes", "supported"), ("false", "no", "unsupported", "not supported", "not_supported")
_PLAIN_VERDICT = re.compile(
    rf"^[-* ]*(?:claim )?(?P<claim>\d+)[.:)* -]+(?P<supported>{'|'.join((*_YES, *_NO))})\**"
    r"(?:[.:]| [-–—] |[ ]*$)(?P<reason>.*)",
    re.IGNORECASE | re.MULTILINE,
)
_MOST_POINTERS = 12


@dataclass(frozen=True)
class Ruling:
    """What the judge said of one claim, before code has confirmed it."""

    supported: bool
    reason: str
    basis: Basis | None
    evidence: list[str]
    """The sentences that it relies on, each as a label or a quotation."""


def read_verdicts(text: str) -> dict[int, Ruling]:
    """The rulings by claim number. Anything but a plain yes or no is left out."""
    found = {}
    items = list(objects_in(list(json_in(text)))) or [m.groupdict() for m in _PLAIN_VERDICT.finditer(text)]
    for item in items:
        number = str(item.get("claim", item.get("id")))
        said = str(item.get("supported", item.get("verdict"))).strip().lower()
        if number.isdecimal() and len(number) < 6 and said in (*_YES, *_NO):
            found[int(number)] = _ruling(item, supported=said in _YES)
    # A judge that counts from zero would give each claim its neighbour's verdict.
    return {} if 0 in found else found


def _ruling(item: dict[str, Any], *, supported: bool) -> Ruling:
    pointers = item.get("evidence") or []
    listed = pointers if isinstance(pointers, list) else [pointers]
    is_inferred = str(item.get("basis")).strip().lower() == "inferred"
    return Ruling(
        supported=supported,
        reason=one_line(str(item.get("reason") or "")),
        basis=("inferred" if is_inferred else "stated") if supported else None,
        evidence=[str(it) for it in listed[:_MOST_POINTERS] if isinstance(it, str | int)],
    )
