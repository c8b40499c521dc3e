"""Find the passages of a document that bear on a question or a claim. No model, network or database."""

from research_runner.passages.index import Index, select, terms

__all__ = ["Index", "select", "terms"]
