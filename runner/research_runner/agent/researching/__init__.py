"""The parts of the research stage: a researcher's turns, its history and the answers to its calls."""
