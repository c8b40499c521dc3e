"""Turn downloaded bytes into text, in a process that can be lost."""
