"""Tie a report's claims to its sources: `parse`, `check`, `publish`. No model, network or database."""

from research_runner.evidence.checks import Checked, check
from research_runner.evidence.claims import DraftClaim
from research_runner.evidence.draft import Draft, SavedPage, parse
from research_runner.evidence.escaping import escape
from research_runner.evidence.passages import Span, select
from research_runner.evidence.publishing import publish

__all__ = [
    "Checked",
    "Draft",
    "DraftClaim",
    "SavedPage",
    "Span",
    "check",
    "escape",
    "parse",
    "publish",
    "select",
]
