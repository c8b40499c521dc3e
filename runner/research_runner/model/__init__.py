"""The chat model: metered, patient, and strict about what it lets into the run. Start at `model.py`."""
