"""HTTP for untrusted addresses and untrusted bodies."""
