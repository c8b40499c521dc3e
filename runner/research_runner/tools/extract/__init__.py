"""Turn a document's bytes into text, in a child process whose crash does not end the run."""
