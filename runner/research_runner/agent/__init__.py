"""The research agent. graph.py shows its whole flow."""
