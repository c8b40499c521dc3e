"""Retract a source: read what the user named, find the reports that cite it, and reissue them."""
