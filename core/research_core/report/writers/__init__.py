"""One module for each format in `formats`, with an `export(publication)` that gives text or bytes."""
