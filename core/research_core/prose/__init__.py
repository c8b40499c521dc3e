"""Sentences and words in any script."""
