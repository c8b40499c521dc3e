"""Tell whether a claim still stands when its source is read again. No model, network or database."""

from research_runner.comparison.claims import Comparison

__all__ = ["Comparison"]
