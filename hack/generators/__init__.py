"""The parts of hack/generate.py."""
