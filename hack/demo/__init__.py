"""`make demo`: one real task, from a fresh checkout to its report."""
