"""What a run has done, as typed entries that outlive the runner. Start at `journal.py`."""
