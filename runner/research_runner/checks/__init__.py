"""Check a draft's claims against its sources. Start at `chain.py`."""
