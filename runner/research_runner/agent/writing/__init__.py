"""The parts of writing, mending and publishing: what the writer is shown, and what becomes of its text."""
