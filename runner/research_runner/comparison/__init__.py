"""Tell whether a claim still stands when its source is read again. No model, network or database.

`page` cuts a text into units, `diff` matches the old units with the new, `relevance` tells which changes may
affect a claim, and `claims` decides. `stamps` recognises boilerplate by the words in `vocabulary`.
"""

from research_runner.comparison.claims import Comparison

__all__ = ["Comparison"]
