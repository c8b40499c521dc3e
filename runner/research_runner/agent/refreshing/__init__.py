"""Revise a published report: a refresh, or a reissue without some pages. `stages.py` shows the flow."""
